#include "connectors/iceberg/catalog/rest/server.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/iceberg/catalog/rest/answers.hpp"
#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/document.hpp"

namespace sinkd::iceberg::rest {
namespace {

using document::member;
namespace status = http::status;

/// A prefix and a separator come escaped already, if the catalog keeps to the protocol.
std::string as_path(std::string_view escaped) {
  return http::escape(escaped, "%/:");
}

}  // namespace

Server::Server(const Settings& settings, std::unique_ptr<Login> login)
    : uri_(settings.uri),
      warehouse_(settings.warehouse),
      signs_(std::holds_alternative<SigV4>(settings.auth)),
      login_(std::move(login)),
      client_({.name = "the catalog",
               .hint = "Check that the catalog is running, and `uri`",
               .tls = settings.tls,
               .tls_key = "tls"}) {}

Result<> Server::configure(Call& call) {
  http::Parameters query;
  if (!warehouse_.empty()) {
    query["warehouse"] = warehouse_;
  }
  const auto reply = send({.url = uri_.below("/v1/config", query)}, call);
  if (!reply) {
    return fail(reply.error());
  }
  const auto config = document::parse(reply->body);
  if (!reply->ok() || !config) {
    Error error = refusal("give its configuration", *reply);
    if (reply->ok() || reply->status == status::bad_request || reply->status == status::not_found) {
      error.hints = {"Check `warehouse`, and that `uri` is the catalog's address, without /v1"};
    }
    return fail(error);
  }
  const json::value& overrides = member(*config, "overrides");
  properties_ = document::members(member(*config, "defaults"));
  for (const auto& [name, value] : document::members(overrides)) {
    properties_[name] = value;
  }
  endpoints_ = document::items(member(*config, "endpoints"));

  // It may send us elsewhere, but not out of TLS.
  const auto moved = http::Url::parse(document::text(member(overrides, "uri")));
  const bool follow = moved && (moved->scheme == "https" || uri_.scheme == "http");
  root_ = (follow ? *moved : uri_).below("/v1/" + as_path(property("prefix")));
  configured_ = true;
  return {};
}

bool Server::offers(std::string_view endpoint) const {
  return std::ranges::count(endpoints_, endpoint, document::text) > 0;
}

http::Url Server::namespaces() const {
  return root_.below("/namespaces");
}

http::Url Server::url_of(std::span<const std::string> levels) const {
  const std::string given = property("namespace-separator");
  const std::string separator = given.empty() ? "%1F" : as_path(given);
  std::string path;
  for (const std::string& level : levels) {
    path += (path.empty() ? "/" : separator) + http::escape(level);
  }
  return namespaces().below(path);
}

http::Url Server::url_of(const Identifier& table) const {
  return url_of(table.levels).below("/tables/" + http::escape(table.name));
}

Result<http::Reply> Server::send(http::Request request, Call& call) {
  request.headers["accept"] = "application/json";
  if (!request.body.empty()) {
    request.headers["content-type"] = "application/json";
  }
  auto reply = send_logged_in(request, call);
  // The catalog has not acted on what it rejected, so even a commit may go again.
  const bool rejected =
      reply && (reply->status == status::unauthorized || reply->status == status::login_expired ||
                (reply->status == status::forbidden && signs_));
  return rejected && login_->start_afresh() ? send_logged_in(request, call) : std::move(reply);
}

Error Server::refusal(std::string_view action, const http::Reply& reply) const {
  const std::string cause =
      fmt::format("the catalog at {} did not {}: {}", uri_.origin(), action, complaint_in(reply));
  switch (reply.status) {
    case status::unauthorized:
    case status::login_expired:
      return lasting_error(cause, {login_->hint()});
    case status::forbidden:
      return lasting_error(cause, {"Grant sinkd's account that right", login_->hint()});
    case status::not_found:
      return passing_error(cause, {"Check `uri` and `warehouse`, and any proxy on the way"});
    default:
      break;
  }
  if (reply.may_pass()) {
    return passing_error(cause, {"The catalog is busy or failing: see its log"});
  }
  if (reply.status < status::bad_request) {
    return passing_error(cause, {"That is no answer of an Iceberg catalog: check `uri`"});
  }
  return lasting_error(cause, {"Mend what the catalog objects to; its log may say more"});
}

Result<http::Reply> Server::send_logged_in(const http::Request& request, Call& call) {
  const auto authorized = login_->authorize(request, call);
  return authorized ? client_.send(*authorized, call) : fail(authorized.error());
}

std::string Server::property(std::string_view name) const {
  return document::text(member(properties_, name));
}

}  // namespace sinkd::iceberg::rest
