#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sinkd::config {

class Value;

struct Endpoint {
  std::string address;     ///< IPv4, or IPv6 without brackets.
  std::uint16_t port = 0;  ///< 0 if none was given.
  bool is_loopback = false;

  [[nodiscard]] std::string text() const;
  bool operator==(const Endpoint&) const = default;
};

/// `127.0.0.1:7470`, `[::1]:7470` or `localhost:7470`, with or without the port. No name is looked
/// up.
std::optional<Endpoint> parse_endpoint(std::string_view text);

struct ApiSettings {
  struct Tls {
    std::filesystem::path cert;
    std::filesystem::path key;

    bool operator==(const Tls&) const = default;
  };

  std::optional<Endpoint> listen;
  std::optional<std::string> token;
  std::optional<Tls> tls;

  bool operator==(const ApiSettings&) const = default;
};

ApiSettings read_api(const Value& api);

}  // namespace sinkd::config
