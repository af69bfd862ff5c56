#include "connectors/iceberg/catalog/rest/vending.hpp"

#include "connectors/iceberg/http/document.hpp"

namespace sinkd::iceberg::rest {

using document::member;
using document::text;

json::object storage_properties(json::object properties, const json::object& answer,
                                const std::string& location) {
  json::value best;
  for (const json::value& offer : document::items(member(answer, "storage-credentials"))) {
    const std::string prefix = text(member(offer, "prefix"));
    if ((location + '/').starts_with(prefix) &&
        prefix.size() >= text(member(best, "prefix")).size()) {
      best = offer;
    }
  }
  for (const json::value* layer : {&member(answer, "config"), &member(best, "config")}) {
    // A token and an expiry belong to the keys that they came with.
    if (member(*layer, "s3.access-key-id").is_string()) {
      properties.erase("s3.session-token");
      properties.erase("s3.session-token-expires-at-ms");
    }
    for (const auto& [name, value] : document::members(*layer)) {
      properties[name] = value;
    }
  }
  return properties;
}

std::optional<aws::Keys> vended_keys(const json::object& properties) {
  aws::Keys keys{.access_key_id = text(member(properties, "s3.access-key-id")),
                 .secret_access_key = text(member(properties, "s3.secret-access-key")),
                 .session_token = text(member(properties, "s3.session-token"))};
  const auto expires_ms =
      document::integer_in_text(member(properties, "s3.session-token-expires-at-ms"));
  if (expires_ms > 0) {
    keys.expires = WallTime(Duration(*expires_ms));
  }
  return keys.complete() ? std::optional(keys) : std::nullopt;
}

s3::Settings completed(s3::Settings ours, const json::object& properties) {
  if (!ours.endpoint) {
    ours.endpoint = http::Url::parse(text(member(properties, "s3.endpoint")));
  }
  for (const char* name : {"s3.region", "client.region"}) {
    if (ours.region.empty()) {
      ours.region = text(member(properties, name));
    }
  }
  if (const json::value& style = member(properties, "s3.path-style-access");
      !ours.path_style && style.is_string()) {
    ours.path_style = document::says_true(style);
  }
  return ours;
}

}  // namespace sinkd::iceberg::rest
