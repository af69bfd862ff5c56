#include "daemon/http/session.hpp"

#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/json/serialize.hpp>

namespace sinkd::http {
namespace {

namespace beast = boost::beast;
using beast::http::field;

constexpr std::size_t max_header_bytes = 8 << 10;
constexpr std::size_t max_body_bytes = 64 << 10;
constexpr Duration transfer_timeout = std::chrono::seconds(10);
constexpr Duration hang_up_timeout = std::chrono::seconds(2);

constexpr std::string_view fixed_headers =
    "Connection: close\r\n"
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Content-Security-Policy: default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'\r\n";

std::string head_of(Code code, const Document& document) {
  const auto status = static_cast<beast::http::status>(code);
  return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}{}\r\n", std::to_underlying(code),
                     std::string_view(obsolete_reason(status)), document.type,
                     document.rest ? "X-Accel-Buffering: no\r\n"
                                   : fmt::format("Content-Length: {}\r\n", document.text.size()),
                     code == Code::unauthorized ? "WWW-Authenticate: Bearer\r\n" : "",
                     fixed_headers);
}

}  // namespace

struct Session::Parser {
  Parser() {
    http.header_limit(max_header_bytes);
    http.body_limit(max_body_bytes);
    http.eager(true);
  }

  /// Nothing while more is needed.
  std::optional<std::expected<Request, Response>> put(std::string_view bytes) {
    unparsed += bytes;
    received += bytes.size();
    beast::error_code error;
    unparsed.erase(0, http.put(boost::asio::buffer(unparsed), error));
    // Beast's own limits leave out the framing of chunks, and a request line that has been parsed.
    const std::size_t allowed = max_header_bytes + (http.is_header_done() ? max_body_bytes : 0);
    if (error == beast::http::error::body_limit || error == beast::http::error::header_limit ||
        received > allowed) {
      return std::unexpected(failure(Code::too_large, "the request is too large",
                                     {"Its header may take 8 KiB, and its body 64 KiB."}));
    }
    if (error == beast::http::error::need_more || (!error && !http.is_done())) {
      return std::nullopt;
    }
    auto& message = http.get();
    std::optional<Request> request = error ? std::nullopt : parse_target(message.target());
    if (!request || message.count(field::host) > 1) {
      return std::unexpected(failure(Code::bad_request, "the request is not valid HTTP"));
    }
    request->method = message.method_string();
    request->host = message[field::host];
    request->authorization = message[field::authorization];
    request->body = std::move(message.body());
    return request;
  }

  beast::http::request_parser<beast::http::string_body> http;
  std::string unparsed;
  std::size_t received = 0;
};

Session::Session(Channel::Socket socket, Tls tls, Handler handler, std::function<void()> on_sending)
    : timer_(socket.get_executor()),
      channel_(std::move(socket), std::move(tls)),
      handler_(std::move(handler)),
      on_sending_(std::move(on_sending)),
      parser_(std::make_unique<Parser>()) {}

Session::~Session() = default;

void Session::start() {
  wait_for_client(transfer_timeout);
  channel_.open(then(&Session::receive));
}

void Session::close() {
  closed_ = true;
  pieces_ = nullptr;
  stop_waiting();
  channel_.close();
}

void Session::receive() {
  channel_.read(boost::asio::buffer(in_), std::bind_front(&Session::parse, shared_from_this()));
}

void Session::parse(std::size_t bytes) {
  if (bytes == 0 || closed_) {
    close();
    return;
  }
  auto request = parser_->put({in_.data(), bytes});
  if (!request) {
    receive();
    return;
  }
  parser_.reset();
  stop_waiting();
  if (!*request) {
    answer(std::move(request->error()));
    return;
  }
  watch_for_leaving();
  head_only_ = (*request)->method == "HEAD";
  if (head_only_) {
    (*request)->method = "GET";
  }
  (*request)->abandoned = [weak = weak_from_this()] {
    const auto self = weak.lock();
    return !self || self->closed_;
  };
  handler_(**request, std::bind_front(&Session::answer, shared_from_this()));
}

void Session::watch_for_leaving() {
  channel_.await_input([weak = weak_from_this()](bool /*succeeded*/) {
    if (const auto self = weak.lock()) {
      self->silent_since_ = std::chrono::steady_clock::now();
    }
  });
  channel_.await_hang_up([weak = weak_from_this()](bool gone) {
    if (const auto self = weak.lock(); self && gone && !self->waiting_since_) {
      self->close();
    }
  });
}

void Session::answer(Response response) {
  Document document =
      response.document
          ? std::move(*response.document)
          : Document{.type = json_type, .text = boost::json::serialize(response.body) + "\n"};
  if (closed_) {
    return;
  }
  if (head_only_) {
    send(head_of(response.code, document));
    return;
  }
  follows_ = document.type == event_stream;
  pieces_ = document.rest;
  if (follows_) {
    discard_input();
  }
  send(head_of(response.code, document) + document.text);
}

void Session::send(std::string bytes) {
  out_ = std::move(bytes);
  wait_for_client(transfer_timeout);
  channel_.write(out_, then(&Session::send_more));
  on_sending_();
}

void Session::send_more() {
  std::string().swap(out_);
  if (!pieces_) {
    // A client that is still sending would get a broken pipe instead of the answer.
    wait_for_client(hang_up_timeout);
    channel_.finish(then(&Session::discard_input));
    return;
  }
  stop_waiting();
  pieces_([self = shared_from_this()](Piece piece) {
    if (piece.is_last) {
      self->pieces_ = nullptr;
    }
    self->send(std::move(piece.text));
  });
}

/// Until the client hangs up.
void Session::discard_input() {
  channel_.read(boost::asio::buffer(in_), [self = shared_from_this()](std::size_t bytes) {
    if (bytes == 0 || self->follows_) {
      self->close();
    } else {
      self->discard_input();
    }
  });
}

void Session::wait_for_client(Duration patience) {
  waiting_since_ = std::chrono::steady_clock::now();
  timer_.expires_after(patience);
  timer_.async_wait([weak = weak_from_this(), since = waiting_since_](const beast::error_code&) {
    if (const auto self = weak.lock(); self && self->waiting_since_ == since) {
      self->close();
    }
  });
}

void Session::stop_waiting() {
  waiting_since_.reset();
  timer_.cancel();
}

Channel::Done Session::then(void (Session::*step)()) {
  return [self = shared_from_this(), step](bool succeeded) {
    std::invoke(succeeded && !self->closed_ ? step : &Session::close, self);
  };
}

}  // namespace sinkd::http
