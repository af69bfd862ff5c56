// Beast is slow to compile, so the server and the client share this one file.
#include "daemon/http/transport.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace sinkd::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Local = asio::local::stream_protocol;
using ErrorCode = boost::system::error_code;

constexpr std::size_t max_request_bytes = 64 << 10;
constexpr std::size_t max_response_bytes = 1 << 30;
constexpr Duration transfer_timeout = std::chrono::seconds(10);
constexpr Duration accept_pause{100};

/// A socket's address holds only 107 bytes, so the folder is named by its descriptor.
class Address {
 public:
  Address(asio::io_context& context, const std::filesystem::path& socket, ErrorCode& error)
      : folder_(context), name_(socket.filename()) {
    const int descriptor = ::open(socket.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
      error.assign(errno, boost::system::generic_category());
    } else {
      error = folder_.assign(descriptor, error);
    }
  }

  Local::endpoint endpoint() {
    return {fmt::format("/proc/self/fd/{}/{}", folder_.native_handle(), name_)};
  }

 private:
  asio::posix::stream_descriptor folder_;
  std::string name_;
};

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Local::socket socket, Handler handler)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), handler_(std::move(handler)) {
    parser_.body_limit(max_request_bytes);
  }

  void read() {
    limit_transfer();
    beast::http::async_read(socket_, buffer_, parser_,
                            [self = shared_from_this()](const ErrorCode& error, std::size_t) {
                              self->timer_.cancel();
                              self->answer(error);
                            });
  }

 private:
  void answer(const ErrorCode& error) {
    if (error == beast::http::error::body_limit || error == beast::http::error::header_limit) {
      write(failure(Code::too_large, "the request is too large",
                    {"Its header may take 8 KiB, and its body 64 KiB."}));
      return;
    }
    std::optional<Request> request = error ? std::nullopt : parse_target(parser_.get().target());
    if (!request) {
      write(failure(Code::bad_request, "the request is not valid HTTP"));
      return;
    }
    request->method = parser_.get().method_string();
    request->body = std::move(parser_.get().body());
    handler_(*request, std::bind_front(&Session::write, shared_from_this()));
  }

  void write(const Response& response) {
    const auto [type, body] = response.document.value_or(
        Document{.type = "application/json", .text = boost::json::serialize(response.body) + "\n"});
    const auto status = static_cast<beast::http::status>(response.code);
    out_ = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
        "Connection: close\r\n\r\n{}",
        std::to_underlying(status), std::string_view(obsolete_reason(status)), type, body.size(),
        body);
    limit_transfer();
    asio::async_write(socket_, asio::buffer(out_),
                      [self = shared_from_this()](ErrorCode error, std::size_t) {
                        if (!error && !self->parser_.is_done()) {
                          error = self->socket_.shutdown(Local::socket::shutdown_send, error);
                          self->discard_input();
                        }
                      });
  }

  /// A client that is still sending would get a broken pipe instead of the answer.
  void discard_input() {
    out_.resize(max_request_bytes);
    socket_.async_read_some(asio::buffer(out_),
                            [self = shared_from_this()](const ErrorCode& error, std::size_t) {
                              if (!error) {
                                self->discard_input();
                              }
                            });
  }

  void limit_transfer() {
    timer_.expires_after(transfer_timeout);
    timer_.async_wait([weak = weak_from_this()](const ErrorCode& cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) {
        self->socket_.close();
      }
    });
  }

  Local::socket socket_;
  asio::steady_timer timer_;
  Handler handler_;
  beast::flat_buffer buffer_;
  beast::http::request_parser<beast::http::string_body> parser_;
  std::string out_;
};

class Listener final : public Server {
 public:
  Listener(Local::acceptor acceptor, Handler handler)
      : acceptor_(std::move(acceptor)),
        pause_(acceptor_.get_executor()),
        handler_(std::make_shared<Handler>(std::move(handler))) {
    accept();
  }

 private:
  void accept() {
    acceptor_.async_accept(
        [this, alive = std::weak_ptr(handler_)](const ErrorCode& error, Local::socket socket) {
          if (alive.expired()) {
            return;
          }
          if (!error) {
            std::make_shared<Session>(std::move(socket), *handler_)->read();
          }
          // Out of descriptors, accepting again at once would spin.
          pause_.expires_after(error ? accept_pause : Duration::zero());
          pause_.async_wait([this, alive](const ErrorCode&) {
            if (!alive.expired()) {
              accept();
            }
          });
        });
  }

  Local::acceptor acceptor_;
  asio::steady_timer pause_;
  std::shared_ptr<Handler> handler_;
};

}  // namespace

std::expected<std::unique_ptr<Server>, std::error_code> serve(asio::io_context& context,
                                                              const std::filesystem::path& socket,
                                                              Handler handler) {
  ErrorCode error;
  Address address(context, socket, error);
  if (error) {
    return std::unexpected(error);
  }
  try {
    std::filesystem::remove(socket);
    Local::acceptor acceptor(context, Local());
    acceptor.bind(address.endpoint());
    using enum std::filesystem::perms;
    std::filesystem::permissions(socket, owner_read | owner_write | group_read | group_write);
    acceptor.listen();
    return std::make_unique<Listener>(std::move(acceptor), std::move(handler));
  } catch (const boost::system::system_error& failed) {
    return std::unexpected(failed.code());
  } catch (const std::system_error& failed) {
    return std::unexpected(failed.code());
  }
}

std::expected<Response, std::error_code> send(const std::filesystem::path& socket,
                                              const Request& request, Duration timeout) {
  asio::io_context context;
  ErrorCode error;
  Address address(context, socket, error);
  if (error) {
    return std::unexpected(error);
  }
  const std::string out =
      fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                  request.method, target_of(request), request.body.size(), request.body);
  Local::socket stream(context);
  beast::flat_buffer buffer;
  beast::http::response_parser<beast::http::string_body> parser;
  parser.body_limit(max_response_bytes);

  error = asio::error::timed_out;
  stream.async_connect(address.endpoint(), [&](ErrorCode failed) {
    if (failed || asio::write(stream, asio::buffer(out), failed) < out.size()) {
      error = failed;
      return;
    }
    beast::http::async_read(stream, buffer, parser,
                            [&](const ErrorCode& outcome, std::size_t) { error = outcome; });
  });
  context.run_for(timeout);

  if (error == beast::http::error::end_of_stream) {
    error = asio::error::connection_reset;
  }
  boost::json::value body = error ? nullptr : boost::json::parse(parser.get().body(), error);
  if (error) {
    return std::unexpected(error);
  }
  return Response{.code = static_cast<Code>(parser.get().result_int()), .body = std::move(body)};
}

}  // namespace sinkd::http
