#pragma once

#include <expected>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/model/time.hpp"
#include "daemon/http/message.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace sinkd::http {

using Handler = std::function<void(const Request&, const Reply&)>;

/// Answers HTTP on a Unix socket, one request to a connection, until it is destroyed.
class Server {
 public:
  virtual ~Server() = default;
};

/// Replaces whatever is at `socket`. The owner and its group may connect.
std::expected<std::unique_ptr<Server>, std::error_code> serve(boost::asio::io_context& context,
                                                              const std::filesystem::path& socket,
                                                              Handler handler);

/// Blocks until the answer comes.
std::expected<Response, std::error_code> send(const std::filesystem::path& socket,
                                              const Request& request, Duration timeout);

/// Whether this failure of `send` means that no server is there.
inline bool means_not_running(std::error_code error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::connection_refused ||
         error == std::errc::connection_reset || error == std::errc::broken_pipe;
}

}  // namespace sinkd::http
