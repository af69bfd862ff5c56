#include "connectors/iceberg/catalog/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <tuple>

#include "config/paths.hpp"
#include "connectors/iceberg/catalog/embedded/catalog.hpp"
#include "connectors/iceberg/catalog/embedded/files.hpp"
#include "connectors/iceberg/catalog/rest/catalog.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "connectors/iceberg/storage/router.hpp"

namespace sinkd::iceberg {
namespace {

using config::Value;
using Keys = std::initializer_list<std::string_view>;

void require(const Value& value, Keys keys) {
  for (const std::string_view key : keys) {
    if (value[key].required().text().empty()) {
      value[key].refuse("is empty", "give it a value");
    }
  }
}

void forbid(const Value& value, Keys keys, std::string_view their_use) {
  for (const std::string_view key : keys) {
    if (value[key]) {
      value[key].refuse(fmt::format("applies only to {}", their_use), "remove it");
    }
  }
}

std::optional<http::Url> read_url(const Value& value) {
  const std::string text = value.text();
  auto url = http::Url::parse(text);
  if (const std::size_t at = text.rfind('@'); !url && at != std::string::npos) {
    value.conceal(text.substr(0, at));
    value.refuse("this URL holds a login", "give that in `auth`, or as keys in `s3`");
  } else if (!url && value) {
    value.refuse("this is not an address", "write http://HOST:PORT or https://HOST:PORT");
  }
  return url;
}

/// One that paths are added to.
std::optional<http::Url> read_base_url(const Value& value) {
  auto url = read_url(value);
  if (url && !url->query.empty()) {
    value.refuse("this URL has a query", "end it before the '?'");
  }
  return url;
}

std::string read_region(const Value& value) {
  std::string region = value.text();
  if (!region.empty() && http::escape(region) != region) {
    value.refuse("this is not a region", "write one such as eu-west-1");
  }
  return region;
}

http::Tls read_tls(const Value& value) {
  value.allow_keys({"ca", "cert", "key"});
  const auto file = [&](std::string_view key) {
    return value[key] ? config::file_to_read(value[key]).string() : "";
  };
  http::Tls tls{.ca = file("ca"), .cert = file("cert"), .key = file("key")};
  if (value["key"] && !value["cert"]) {
    value["key"].refuse("has no `cert`", "add the client's certificate");
  }
  return tls;
}

void refuse_idle_tls(const Value& tls, const std::optional<http::Url>& url) {
  if (tls && url && url->scheme == "http") {
    tls.refuse("does nothing for an http:// URL", "use https://, or remove it");
  }
}

s3::Settings read_s3(const Value& value) {
  value.allow_keys({"endpoint", "region", "path_style", "access_key_id", "secret_access_key",
                    "session_token", "vended_credentials", "tls"});
  s3::Settings s3{.endpoint = read_base_url(value["endpoint"]),
                  .region = read_region(value["region"]),
                  .tls = read_tls(value["tls"])};
  refuse_idle_tls(value["tls"], s3.endpoint);
  if (value["path_style"]) {
    s3.path_style = value["path_style"].boolean(false);
  }
  if (value["access_key_id"] || value["secret_access_key"] || value["session_token"]) {
    s3.keys = {.access_key_id = value["access_key_id"].text(),
               .secret_access_key = value["secret_access_key"].secret(),
               .session_token = value["session_token"].secret()};
    require(value, {"access_key_id", "secret_access_key"});
  }
  return s3;
}

rest::Auth read_auth(const Value& value, const http::Url& catalog) {
  value.allow_keys(
      {"type", "token", "client_id", "client_secret", "token_url", "scope", "region", "service"});
  const std::string type = value["type"].keyword({"none", "bearer", "oauth2", "sigv4"});
  // All are read, so that a secret is kept even where it is out of place.
  const rest::Bearer bearer{value["token"].secret()};
  const rest::OAuth2 oauth2{
      .token_url = read_url(value["token_url"]).value_or(catalog.below("/v1/oauth/tokens")),
      .client_id = value["client_id"].text(),
      .client_secret = value["client_secret"].secret(),
      .scope = value["scope"].text("catalog")};
  const rest::SigV4 sigv4{
      {.service = value["service"].text("execute-api"), .region = read_region(value["region"])}};
  rest::Auth auth;
  if (value["type"].unknown()) {
    return auth;
  }
  if (type == "bearer") {
    require(value, {"token"});
    auth = bearer;
  } else {
    forbid(value, {"token"}, "`type: bearer`");
  }
  if (type == "oauth2") {
    require(value, {"client_id", "client_secret"});
    auth = oauth2;
  } else {
    forbid(value, {"client_id", "client_secret", "token_url", "scope"}, "`type: oauth2`");
  }
  if (type == "sigv4") {
    auth = sigv4;
  } else {
    forbid(value, {"region", "service"}, "`type: sigv4`");
  }
  return auth;
}

rest::Settings read_rest(const Value& value) {
  rest::Settings settings{.uri = read_base_url(value["uri"]).value_or(http::Url()),
                          .warehouse = value["warehouse"].text(),
                          .tls = read_tls(value["tls"]),
                          .s3 = read_s3(value["s3"])};
  settings.auth = read_auth(value["auth"], settings.uri);
  settings.vended_credentials = value["s3"]["vended_credentials"].boolean(!settings.s3.keys);
  const auto* oauth2 = std::get_if<rest::OAuth2>(&settings.auth);
  if (oauth2 == nullptr || oauth2->token_url.scheme != "https") {
    refuse_idle_tls(value["tls"], settings.uri);
  }
  // A catalog of AWS keeps its tables in its own region.
  if (const auto* sigv4 = std::get_if<rest::SigV4>(&settings.auth);
      sigv4 != nullptr && settings.s3.region.empty()) {
    settings.s3.region = sigv4->scope.region;
  }
  return settings;
}

std::filesystem::path read_folder(const Value& value) {
  const std::string text = value.text();
  if (!text.starts_with("file:") && !text.contains("://")) {
    return value.path();
  }
  const auto path = locations::local_path(text);
  if (!path) {
    value.refuse("sinkd cannot keep tables there",
                 "write a path, file:///PATH or s3://BUCKET/PATH");
  }
  return path.value_or("/").lexically_normal();
}

embedded::Settings read_embedded(const Value& value) {
  const Value warehouse = value["warehouse"].required();
  const Value database = value["database"];
  embedded::Settings settings{.warehouse = warehouse.text()};
  if (!locations::is_s3(settings.warehouse)) {
    const std::filesystem::path folder = read_folder(warehouse);
    settings = {"file://" + folder.string(), folder / embedded::registry_name};
  } else if (s3::Object::at(settings.warehouse).bucket.empty()) {
    warehouse.refuse("this names no bucket", "write s3://BUCKET/PATH");
  } else if (!database) {
    database.refuse("is missing", "the catalog's SQLite file cannot be in S3: give it a path");
  }
  if (settings.warehouse.find_first_of("#?") != std::string::npos) {
    warehouse.refuse("its whole path has a `#` or a `?`, where readers would cut it off",
                     "choose another place");
  }
  if (database) {
    settings.database = database.path();
  }
  settings.warehouse = std::string(locations::without_final_slashes(settings.warehouse));
  return settings;
}

std::function<std::unique_ptr<Catalog>()> read_catalog(const Value& value) {
  const std::string kind = value["catalog"].required().keyword({"embedded", "rest"});
  const rest::Settings remote = read_rest(value);
  if (value["catalog"].unknown()) {
    return {};
  }
  if (kind == "rest") {
    std::ignore = value["uri"].required();
    forbid(value, {"database"}, "`catalog: embedded`");
    return [remote] { return rest::make_catalog(remote); };
  }
  forbid(value, {"uri", "auth", "tls"}, "`catalog: rest`");
  forbid(value["s3"], {"vended_credentials"}, "`catalog: rest`");
  return [settings = read_embedded(value), s3 = remote.s3] {
    return embedded::make_catalog(
        settings, make_router({s3, s3::make_client(s3), aws::make_credentials(s3.keys)}));
  };
}

/// It starts the name of a table.
std::string read_id_prefix(const Value& value) {
  std::string prefix = value.text("sinkd-");
  if (http::escape(prefix) != prefix || prefix.contains('~')) {
    value.refuse("this cannot start an id", "use letters, digits, '.', '_' and '-'");
  }
  return prefix;
}

std::vector<std::string> read_namespace(const Value& value) {
  std::vector<std::string> levels;
  boost::split(levels, value.text("sinkd"), [](char letter) { return letter == '.'; });
  if (std::ranges::count(levels, "") > 0) {
    value.refuse("this is not a namespace", "write NAME, or PARENT.NAME");
  }
  return levels;
}

}  // namespace

Connection read_connection(const Value& value) {
  value.allow_keys({"type", "id_prefix", "progress_namespace", "catalog", "warehouse", "database",
                    "uri", "auth", "tls", "s3"});
  return {.id_prefix = read_id_prefix(value["id_prefix"]),
          .progress_namespace = read_namespace(value["progress_namespace"]),
          .make_catalog = read_catalog(value)};
}

}  // namespace sinkd::iceberg
