#include "config/api.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "config/paths.hpp"
#include "config/scalars.hpp"
#include "config/value.hpp"

namespace sinkd::config {
namespace {

std::optional<Endpoint> parse_host(const std::string& host) {
  if (host == "localhost") {
    return Endpoint{.address = "127.0.0.1", .is_loopback = true};
  }
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return Endpoint{.address = host, .is_loopback = host.starts_with("127.")};
  }
  if (host.starts_with('[') && host.ends_with(']')) {
    const std::string address = host.substr(1, host.size() - 2);
    if (in6_addr v6{}; inet_pton(AF_INET6, address.c_str(), &v6) == 1) {
      return Endpoint{.address = address, .is_loopback = IN6_IS_ADDR_LOOPBACK(&v6)};
    }
  }
  return std::nullopt;
}

std::optional<Endpoint> read_listen(const Value& listen) {
  std::optional<Endpoint> endpoint = parse_endpoint(listen.text());
  if (!endpoint || endpoint->port == 0) {
    listen.refuse("is not an IP address and a port",
                  R"(write it like "127.0.0.1:7470", "[::1]:7470" or "0.0.0.0:7470")");
    return std::nullopt;
  }
  return endpoint;
}

std::string read_token(const Value& value) {
  constexpr std::string_view blanks = " \t\r\n";
  constexpr std::size_t longest = 4096;
  // A header's value has no blanks at its ends, so those of a file are no part of the token.
  std::string token = value.secret();
  token.erase(token.find_last_not_of(blanks) + 1);
  token.erase(0, token.find_first_not_of(blanks));
  value.conceal(token);
  const bool fits_a_header =
      std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; });
  if (token.empty() || token.size() > longest || !fits_a_header) {
    value.refuse(token.empty() ? "is empty" : "is not one line of up to 4096 ASCII characters",
                 "`openssl rand -hex 32` makes a token");
  }
  return token;
}

}  // namespace

std::string Endpoint::text() const {
  return address.contains(':') ? fmt::format("[{}]:{}", address, port)
                               : fmt::format("{}:{}", address, port);
}

std::optional<Endpoint> parse_endpoint(std::string_view text) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::optional<Endpoint> endpoint = parse_host(lower_case(text.substr(0, colon)));
  if (endpoint && colon != std::string_view::npos) {
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), endpoint->port);
    if (error != std::errc() || end != text.end()) {
      return std::nullopt;
    }
  }
  return endpoint;
}

ApiSettings read_api(const Value& api) {
  api.allow_keys({"listen", "token", "tls"});
  const Value tls = api["tls"];
  tls.allow_keys({"cert", "key"});
  ApiSettings settings;
  if (api["token"]) {
    settings.token = read_token(api["token"]);
  }
  if (tls) {
    settings.tls = {.cert = file_to_read(tls["cert"].required()),
                    .key = file_to_read(tls["key"].required())};
  }
  if (api["listen"] || settings.token || settings.tls) {
    settings.listen = read_listen(api["listen"].required());
  }
  if (settings.listen && !settings.listen->is_loopback && !settings.token) {
    api["listen"].refuse("is not a loopback address, and there is no token",
                         "set `api.token`, or listen on 127.0.0.1");
  }
  return settings;
}

}  // namespace sinkd::config
