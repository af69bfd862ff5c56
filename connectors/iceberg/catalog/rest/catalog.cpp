#include "connectors/iceberg/catalog/rest/catalog.hpp"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "connectors/iceberg/catalog/rest/answers.hpp"
#include "connectors/iceberg/catalog/rest/server.hpp"
#include "connectors/iceberg/catalog/rest/vending.hpp"
#include "connectors/iceberg/http/document.hpp"
#include "connectors/iceberg/storage/router.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::rest {
namespace {

using document::member;
namespace status = http::status;

constexpr auto credentials_endpoint =
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials";

std::string doing(std::string_view verb, const Identifier& table) {
  return fmt::format("{} '{}'", verb, printable(table.text()));
}

/// Empty if the answer holds no table.
std::string location_in(const json::object& answer) {
  return document::text(member(member(answer, "metadata"), "location"));
}

class RestCatalog : public Catalog {
 public:
  explicit RestCatalog(Settings settings) : settings_(std::move(settings)) {}

  Result<> check(Call& call) override { return server_.configure(call); }

  Result<std::optional<LoadedTable>> load(const Identifier& table, Call& call) override {
    const Result<> ready = connect(call);
    const auto reply =
        ready ? server_.send({.url = server_.url_of(table), .headers = delegation()}, call)
              : fail(ready.error());
    if (!reply) {
      return fail(reply.error());
    }
    if (says_no_such_table(*reply)) {
      return std::nullopt;
    }
    return table_in(*reply, "load", table);
  }

  Result<LoadedTable> create(const Identifier& table, const json::object& request,
                             Call& call) override {
    Result<> ready = connect(call);
    if (ready) {
      ready = ensure_namespace(table.levels, call);
    }
    if (!ready) {
      return fail(ready.error());
    }
    json::object body = request;
    body["name"] = table.name;
    body["stage-create"] = false;
    const auto reply = server_.send({.method = "POST",
                                     .url = server_.url_of(table.levels).below("/tables"),
                                     .headers = delegation(),
                                     .body = json::serialize(body)},
                                    call);
    if (!reply) {
      return fail(reply.error());
    }
    if (reply->status == status::conflict) {
      auto existing = load(table, call);
      if (!existing || *existing) {
        return existing ? Result<LoadedTable>(std::move(**existing)) : fail(existing.error());
      }
    }
    return table_in(*reply, "create", table);
  }

  Result<std::optional<json::object>> commit(const Identifier& table,
                                             const json::array& requirements,
                                             const json::array& updates, Call& call) override {
    if (const Result<> ready = connect(call); !ready) {
      return fail(ready.error());
    }
    const json::object identifier{
        {"namespace", json::array(table.levels.begin(), table.levels.end())}, {"name", table.name}};
    const json::object body{
        {"identifier", identifier}, {"requirements", requirements}, {"updates", updates}};
    // A repetition would conflict with the commit itself, which would then seem to have failed.
    const auto reply = server_.send({.method = "POST",
                                     .url = server_.url_of(table),
                                     .body = json::serialize(body),
                                     .sending = http::Sending::at_most_once},
                                    call);
    if (!reply) {
      return fail(reply.error());
    }
    if (says_conflict(*reply) || says_no_such_table(*reply)) {
      return std::nullopt;
    }
    json::object answer = body_of(*reply);
    if (!reply->ok() || location_in(answer).empty()) {
      return fail(server_.refusal(doing("confirm a commit to", table), *reply));
    }
    return std::move(answer["metadata"].get_object());
  }

  Result<> drop(const Identifier& table, Call& call) override {
    if (Result<> ready = connect(call); !ready) {
      return ready;
    }
    http::Request request{.method = "DELETE", .url = server_.url_of(table)};
    request.url.query = "purgeRequested=true";
    auto reply = server_.send(request, call);
    // Some catalogs forbid a purge, and others demand it.
    if (reply && (reply->status == status::bad_request || reply->status == status::forbidden)) {
      request.url.query.clear();
      reply = server_.send(request, call);
    }
    if (!reply) {
      return fail(reply.error());
    }
    if (!reply->ok() && !says_no_such_table(*reply)) {
      return fail(server_.refusal(doing("drop", table), *reply));
    }
    return {};
  }

 private:
  Result<> connect(Call& call) {
    return server_.configured() ? Result<>() : server_.configure(call);
  }

  [[nodiscard]] http::Headers delegation() const {
    if (!settings_.vended_credentials) {
      return {};
    }
    return {{"x-iceberg-access-delegation", "vended-credentials"}};
  }

  /// Looks first, since few accounts may create one. Makes its parents too.
  Result<> ensure_namespace(std::span<const std::string> levels, Call& call) {
    auto reply = server_.send({.url = server_.url_of(levels)}, call);
    if (!reply || reply->status != status::not_found) {
      return reply ? Result<>() : fail(reply.error());
    }
    if (levels.size() > 1) {
      if (Result<> made = ensure_namespace(levels.first(levels.size() - 1), call); !made) {
        return made;
      }
    }
    const json::object body{{"namespace", json::array(levels.begin(), levels.end())},
                            {"properties", json::object()}};
    reply = server_.send(
        {.method = "POST", .url = server_.namespaces(), .body = json::serialize(body)}, call);
    if (!reply) {
      return fail(reply.error());
    }
    if (!reply->ok() && reply->status != status::conflict) {
      const std::string name = printable(fmt::to_string(fmt::join(levels, ".")));
      return fail(server_.refusal(fmt::format("create the namespace '{}'", name), *reply));
    }
    return {};
  }

  Result<LoadedTable> table_in(const http::Reply& reply, std::string_view verb,
                               const Identifier& table) {
    json::object answer = body_of(reply);
    const std::string location = location_in(answer);
    if (!reply.ok() || location.empty()) {
      return fail(server_.refusal(doing(verb, table), reply));
    }
    const json::object properties = storage_properties(server_.properties(), answer, location);
    auto credentials = own_credentials_;
    if (const auto keys = vended_keys(properties); keys && settings_.vended_credentials) {
      credentials = std::make_shared<aws::Credentials>(
          [this, table, location](Call& call) { return renew_keys(table, location, call); });
      credentials->hold(*keys);
    }
    return LoadedTable{std::move(answer["metadata"].get_object()),
                       make_router({completed(settings_.s3, properties), store_, credentials})};
  }

  Result<aws::Keys> renew_keys(const Identifier& table, const std::string& location, Call& call) {
    const http::Url url =
        server_.url_of(table).below(server_.offers(credentials_endpoint) ? "/credentials" : "");
    const auto reply = server_.send({.url = url, .headers = delegation()}, call);
    if (!reply) {
      return fail(reply.error());
    }
    const auto keys =
        vended_keys(storage_properties(server_.properties(), body_of(*reply), location));
    if (!reply->ok() || !keys) {
      return fail(server_.refusal(doing("renew the credentials for", table), *reply));
    }
    return *keys;
  }

  Settings settings_;
  std::shared_ptr<aws::Credentials> own_credentials_ = aws::make_credentials(settings_.s3.keys);
  std::shared_ptr<http::Client> store_ = s3::make_client(settings_.s3);
  Server server_{settings_, make_login(settings_, own_credentials_)};
};

}  // namespace

std::unique_ptr<Catalog> make_catalog(Settings settings) {
  return std::make_unique<RestCatalog>(std::move(settings));
}

}  // namespace sinkd::iceberg::rest
