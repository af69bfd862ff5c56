#pragma once

#include <expected>
#include <filesystem>
#include <system_error>

#include "core/model/time.hpp"
#include "daemon/http/message.hpp"

namespace sinkd::http {

/// Hears the server-sent events that have come together: none if the server only shows that it
/// lives. Returns whether to go on.
using Listener = std::function<bool(const boost::json::array& events)>;

/// Blocks until the answer comes. If that is server-sent events, it blocks until the listener has
/// had enough, and the time-out is for each silence.
std::expected<Response, std::error_code> send(const std::filesystem::path& socket,
                                              const Request& request, Duration timeout,
                                              const Listener& listener = {});

/// Whether this failure of `send` means that no server is there.
inline bool means_not_running(std::error_code error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::connection_refused ||
         error == std::errc::connection_reset || error == std::errc::broken_pipe;
}

}  // namespace sinkd::http
