#pragma once

#include <filesystem>
#include <memory>
#include <system_error>

#include "daemon/http/message.hpp"
#include "daemon/http/tls.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace sinkd::http {

/// Answers HTTP, one request to a connection. Its memory is bounded: to stay within its limits, it
/// drops the clients that have kept it waiting longest, so those cannot shut others out.
/// It must last for as long as the context runs.
class Server {
 public:
  Server(boost::asio::io_context& context, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Each of these ends the listening before it, and no connection.

  /// Replaces whatever is at `socket`. The owner and its group may connect.
  std::error_code listen(const std::filesystem::path& socket);
  std::error_code listen(const std::string& ip_address, std::uint16_t port);
  void stop_listening();

  /// Why `listen` would fail, if it would. It changes nothing.
  [[nodiscard]] std::error_code try_port(const std::string& ip_address, std::uint16_t port) const;
  /// For the connections to come.
  void use(Tls tls);
  /// Ends the answers that would go on for ever.
  void dismiss_followers();

 private:
  class Implementation;
  std::unique_ptr<Implementation> it_;
};

}  // namespace sinkd::http
