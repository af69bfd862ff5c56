#include "connectors/kafka/schema_registry.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/json.hpp>

#include "connectors/kafka/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

namespace json = boost::json;

constexpr std::size_t longest_reply = 16 << 20;
constexpr std::size_t longest_quote = 600;

namespace http {
constexpr int ok = 200;
constexpr int unauthorized = 401;
constexpr int forbidden = 403;
constexpr int not_found = 404;
constexpr int conflict = 409;
constexpr int unprocessable = 422;
}  // namespace http

/// Null unless the body is a JSON object with this member.
json::value member_of(const std::string& body, std::string_view name) {
  boost::system::error_code error;
  const json::value document = json::parse(body, error);
  const json::value* member =
      document.is_object() ? document.get_object().if_contains(name) : nullptr;
  return member != nullptr ? *member : json::value();
}

/// What the registry has to say in a reply.
std::string message_in(const std::string& body) {
  std::string text = body;
  if (const json::value message = member_of(body, "message"); message.is_string()) {
    text = message.get_string();
  } else if (const json::value messages = member_of(body, "messages"); messages.is_array()) {
    text = json::serialize(messages);
  }
  return printable(text.substr(0, longest_quote));
}

std::size_t take_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
  auto& text = *static_cast<std::string*>(body);
  return text.append(bytes, size).size() <= longest_reply ? size : 0;
}

int stop_if_asked(void* call, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const Call*>(call)->stopped() ? 1 : 0;
}

std::string hint_for(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return "Set `schema_registry.tls.ca` to the CA that signed the registry's certificate";
    case CURLE_SSL_CERTPROBLEM:
      return "Check `schema_registry.tls.cert` and `schema_registry.tls.key`";
    default:
      return "Check that the registry is running, and `schema_registry.url`";
  }
}

}  // namespace

formats::Registrar SchemaRegistry::registrar(const std::string& topic, const Table& table,
                                             Call& call) {
  return [this, &topic, &table, &call](formats::Part part, const std::string& schema) {
    const std::string subject = topic + (part == formats::Part::key ? "-key" : "-value");
    return id_of({.subject = subject, .schema = schema, .table = table}, call);
  };
}

Result<std::string> SchemaRegistry::schema_of(std::uint32_t id, Call& call) {
  const auto reply = send(fmt::format("/schemas/ids/{}", id), "", call);
  if (!reply) {
    return fail(reply.error());
  }
  if (const json::value schema = member_of(reply->body, "schema"); schema.is_string()) {
    return std::string(schema.get_string());
  }
  if (reply->status == http::not_found && member_of(reply->body, "error_code").is_int64()) {
    return "";
  }
  return fail(
      lasting_error(fmt::format("the schema registry at {} answered HTTP {} for schema {}: {}",
                                url(), reply->status, id, message_in(reply->body)),
                    {"Check `schema_registry`, and that its account may read schemas"}));
}

/// Looks first, which is all that some accounts may do.
Result<std::uint32_t> SchemaRegistry::id_of(const Request& request, Call& call) {
  const auto reply = post("/subjects/" + request.subject, request.schema, call);
  if (!reply) {
    return fail(reply.error());
  }
  if (reply->status != http::not_found) {
    return id_in(*reply, request);
  }
  // A server that is no registry would answer 404 to everything, which a dry run takes for a yes.
  if (!member_of(reply->body, "error_code").is_int64()) {
    return fail(unexpected(*reply, request));
  }
  return mode_ == Mode::registering ? add(request, call) : test(request, call);
}

Result<std::uint32_t> SchemaRegistry::add(const Request& request, Call& call) {
  const auto reply = post("/subjects/" + request.subject + "/versions", request.schema, call);
  if (!reply) {
    return fail(reply.error());
  }
  if (reply->status == http::conflict) {
    return fail(incompatible(*reply, request));
  }
  if (reply->status == http::unauthorized || reply->status == http::forbidden ||
      reply->status == http::unprocessable) {
    Error error = unexpected(*reply, request);
    error.recovery = Recovery::needs_operator;
    error.hints = {"Allow sinkd to register schemas under this subject",
                   "Or register this one yourself: " + request.schema};
    return fail(error);
  }
  return id_in(*reply, request);
}

Result<std::uint32_t> SchemaRegistry::test(const Request& request, Call& call) {
  const auto reply =
      post("/compatibility/subjects/" + request.subject + "/versions/latest?verbose=true",
           request.schema, call);
  if (!reply) {
    return fail(reply.error());
  }
  if (reply->status == http::ok && member_of(reply->body, "is_compatible") == json::value(false)) {
    return fail(incompatible(*reply, request));
  }
  return 0;
}

void SchemaRegistry::connect() {
  const RegistrySettings& settings = connection_.schema_registry.value();
  curl_.reset(curl_easy_init());
  headers_.reset(
      curl_slist_append(nullptr, "Content-Type: application/vnd.schemaregistry.v1+json"));
  CURL* const curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, stop_if_asked);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
  for (const auto& [option, text] : {std::pair(CURLOPT_USERNAME, &settings.username),
                                     {CURLOPT_PASSWORD, &settings.password},
                                     {CURLOPT_CAINFO, &settings.ca},
                                     {CURLOPT_SSLCERT, &settings.cert},
                                     {CURLOPT_SSLKEY, &settings.key}}) {
    if (!text->empty()) {
      curl_easy_setopt(curl, option, text->c_str());
    }
  }
}

Result<SchemaRegistry::Reply> SchemaRegistry::post(const std::string& path,
                                                   const std::string& schema, Call& call) {
  return send(path, json::serialize(json::object{{"schema", schema}}), call);
}

Result<SchemaRegistry::Reply> SchemaRegistry::send(const std::string& path, const std::string& body,
                                                   Call& call) {
  if (!curl_) {
    connect();
  }
  CURL* const curl = curl_.get();
  Reply reply;
  std::array<char, CURL_ERROR_SIZE> why{};
  curl_easy_setopt(curl, CURLOPT_URL, (url() + path).c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, body.empty() ? CURLOPT_HTTPGET : CURLOPT_POST, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::max<long>(call.remaining().count(), 1));
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &call);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, why.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    // These two come with timings, which would make the same failure look new at each attempt.
    const bool timed = code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
    return fail(passing_error(
        fmt::format("cannot reach the schema registry at {}: {}", url(),
                    printable(timed || why[0] == '\0' ? curl_easy_strerror(code) : why.data())),
        {hint_for(code)}));
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  call.moved("asking the schema registry");
  return reply;
}

Result<std::uint32_t> SchemaRegistry::id_in(const Reply& reply, const Request& request) const {
  boost::system::error_code error;
  const auto id = member_of(reply.body, "id").to_number<std::uint32_t>(error);
  if (reply.status != http::ok || error) {
    return fail(unexpected(reply, request));
  }
  return id;
}

Error SchemaRegistry::unexpected(const Reply& reply, const Request& request) const {
  std::string cause = fmt::format("the schema registry at {} answered HTTP {} for subject '{}': {}",
                                  url(), reply.status, request.subject, message_in(reply.body));
  if (reply.status == http::unauthorized || reply.status == http::forbidden) {
    return lasting_error(std::move(cause),
                         {"Check `schema_registry.username` and `schema_registry.password`, and "
                          "what that account may do"});
  }
  return passing_error(std::move(cause), {"Check `schema_registry.url`, and the registry's log"});
}

Error SchemaRegistry::incompatible(const Reply& reply, const Request& request) const {
  return lasting_error(
      fmt::format("the schema of '{}' is incompatible with subject '{}' in the schema registry "
                  "(HTTP {}): {}",
                  printable(request.table.full_name()), request.subject, reply.status,
                  message_in(reply.body)),
      {fmt::format("Once the topic's consumers can take it, relax the subject's rule: curl -X PUT "
                   "-H 'Content-Type: application/json' -d '{{\"compatibility\":\"NONE\"}}' "
                   "{}/config/{}",
                   url(), request.subject),
       "Tables that share a topic share its subjects, and always need that"});
}

}  // namespace sinkd::kafka
