#pragma once

#include <cstdint>
#include <string>

#include "config/value.hpp"

namespace sinkd::mysql {

/// Where to connect, and as whom. It holds the password.
struct Server {
  enum class Tls : std::uint8_t { preferred, disabled, required, verified };

  /// Reads `url`, `password` and `tls`.
  static Server read(const config::Value& connection);

  [[nodiscard]] std::string address() const {
    return socket.empty() ? host + ':' + std::to_string(port) : socket;
  }

  std::string host;
  std::uint16_t port = 3306;
  std::string socket;
  std::string user;
  std::string password;
  std::string database;
  Tls tls = Tls::preferred;
  std::string ca;
  std::string cert;
  std::string key;
};

}  // namespace sinkd::mysql
