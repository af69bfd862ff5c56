#pragma once

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <filesystem>

namespace sinkd::http {

/// A Unix socket's address holds only 107 bytes, so the folder is named by its descriptor.
class SocketAddress {
 public:
  SocketAddress(boost::asio::io_context& context, const std::filesystem::path& socket,
                boost::system::error_code& error)
      : folder_(context), name_(socket.filename()) {
    const int descriptor = ::open(socket.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
      error.assign(errno, boost::system::generic_category());
    } else {
      error = folder_.assign(descriptor, error);
    }
  }

  boost::asio::local::stream_protocol::endpoint endpoint() {
    return {fmt::format("/proc/self/fd/{}/{}", folder_.native_handle(), name_)};
  }

 private:
  boost::asio::posix::stream_descriptor folder_;
  std::string name_;
};

}  // namespace sinkd::http
