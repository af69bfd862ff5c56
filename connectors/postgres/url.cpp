#include "connectors/postgres/url.hpp"

#include <libpq-fe.h>

#include <memory>

namespace sinkd::postgres {
namespace {

constexpr auto usual_form =
    "write postgresql://USER@HOST:PORT/DATABASE, with any option after a '?'";

/// libpq would take the rest of such a password for the host or the database, and print it.
bool has_stray_at_sign(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) {
    return false;
  }
  url.remove_prefix(scheme + 3);
  const std::size_t end_of_user = url.find_first_of("@/");
  const std::string_view rest =
      end_of_user == std::string_view::npos ? "" : url.substr(end_of_user + 1);
  return rest.substr(0, rest.find('?')).contains('@');
}

Server parse_url(const config::Value& url) {
  const std::string text = url.text();
  if (url && text.empty()) {
    url.refuse("is empty", usual_form);
    return {};
  }
  if (has_stray_at_sign(text)) {
    url.refuse("the user, the password or the database has an '@' or a '/' in it",
               "write those as %40 and %2F, or put the password in `password`");
    return {};
  }
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (!options) {
    url.refuse("this is not a PostgreSQL URL, or has an option that libpq does not know",
               usual_form);
    return {};
  }
  Server server;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) {
      server[option->keyword] = option->val;
    }
  }
  return server;
}

}  // namespace

Server read_server(const config::Value& connection) {
  const config::Value url = connection["url"].required();
  Server server = parse_url(url);
  for (auto& [key, value] : server) {
    if (key.ends_with("password") && !value.empty()) {
      url.conceal(value);
    }
    const bool is_path =
        among({"sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir", "passfile"}, key);
    if (is_path && !value.empty() && value != "system") {
      value = url.folder() / value;
    }
  }
  if (const config::Value password = connection["password"]) {
    server["password"] = password.secret();
  }
  return server;
}

}  // namespace sinkd::postgres
