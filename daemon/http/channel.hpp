#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <functional>

#include "daemon/http/tls.hpp"

namespace boost::asio::ssl {
template <typename>
class stream;  // NOLINT(readability-identifier-naming)
}

namespace sinkd::http {

/// The bytes of one accepted connection, through TLS or not. It must outlive its calls.
class Channel {
 public:
  using Socket = boost::asio::generic::stream_protocol::socket;
  using Done = std::function<void(bool succeeded)>;
  /// 0 if no more can be read.
  using Read = std::function<void(std::size_t bytes)>;

  Channel(Socket socket, Tls tls);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Waits for the client to speak, so that a silent one costs no TLS buffers.
  void open(Done done);
  void read(boost::asio::mutable_buffer into, Read done);
  void write(std::string_view bytes, Done done);
  /// Succeeds when the client has gone, and not if it has only stopped sending.
  void await_hang_up(Done done);
  /// Succeeds when there is something to read, which may be the end.
  void await_input(Done done);
  /// Sends no more. What `read` then gives is fit only to be discarded.
  void finish(Done done);
  /// Every call under way fails.
  void close();

 private:
  Socket socket_;
  Tls tls_;
  std::unique_ptr<boost::asio::ssl::stream<Socket&>> secured_;
  bool finished_ = false;
};

}  // namespace sinkd::http
