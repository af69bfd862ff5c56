#include "daemon/http/channel.hpp"

#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

namespace sinkd::http {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

auto outcome_to(Channel::Done done) {
  return
      [done = std::move(done)](const ErrorCode& error, std::size_t /*bytes*/ = 0) { done(!error); };
}

}  // namespace

Channel::Channel(Socket socket, Tls tls) : socket_(std::move(socket)), tls_(std::move(tls)) {}

Channel::~Channel() = default;

void Channel::open(Done done) {
  socket_.async_wait(Socket::wait_read, [this, done = std::move(done)](const ErrorCode& error) {
    if (error || !tls_) {
      done(!error);
      return;
    }
    secured_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, *tls_);
    secured_->async_handshake(asio::ssl::stream_base::server, outcome_to(done));
  });
}

void Channel::read(asio::mutable_buffer into, Read done) {
  auto handler = [done = std::move(done)](const ErrorCode&, std::size_t bytes) { done(bytes); };
  if (secured_ && !finished_) {
    secured_->async_read_some(into, std::move(handler));
  } else {
    socket_.async_read_some(into, std::move(handler));
  }
}

void Channel::write(std::string_view bytes, Done done) {
  if (secured_) {
    asio::async_write(*secured_, asio::buffer(bytes), outcome_to(std::move(done)));
  } else {
    asio::async_write(socket_, asio::buffer(bytes), outcome_to(std::move(done)));
  }
}

void Channel::await_hang_up(Done done) {
  socket_.async_wait(Socket::wait_error, outcome_to(std::move(done)));
}

void Channel::await_input(Done done) {
  socket_.async_wait(Socket::wait_read, outcome_to(std::move(done)));
}

void Channel::finish(Done done) {
  auto shut = [this, done = std::move(done)](ErrorCode error) {
    finished_ = true;
    done(!socket_.shutdown(Socket::shutdown_send, error));
  };
  if (secured_) {
    // The client's own goodbye is not waited for.
    SSL_set_shutdown(secured_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    secured_->async_shutdown(std::move(shut));
  } else {
    shut({});
  }
}

void Channel::close() {
  ErrorCode ignored;
  ignored = socket_.close(ignored);
}

}  // namespace sinkd::http
