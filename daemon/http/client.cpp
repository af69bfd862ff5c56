#include "daemon/http/client.hpp"

#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/json/parse.hpp>

#include "daemon/http/socket_address.hpp"

namespace sinkd::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace json = boost::json;
using ErrorCode = boost::system::error_code;

/// Removes the whole lines from the text, and returns the events in them.
json::array take_events(std::string& text, ErrorCode& error) {
  constexpr std::string_view field = "data: ";
  json::array events;
  std::size_t begin = 0;
  for (std::size_t end = 0; !error && (end = text.find('\n', begin)) != std::string::npos;) {
    const std::string_view line = std::string_view(text).substr(begin, end - begin);
    if (line.starts_with(field)) {
      events.push_back(json::parse(line.substr(field.size()), error));
    }
    begin = end + 1;
  }
  text.erase(0, begin);
  return events;
}

class Conversation {
 public:
  explicit Conversation(Duration timeout) : timeout_(timeout) {
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  void ask(const std::filesystem::path& socket, const Request& request) {
    SocketAddress address(context_, socket, error_);
    if (!error_) {
      stream_.async_connect(address.endpoint(), [this](const ErrorCode& error) { error_ = error; });
      await();
    }
    const std::string out =
        fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                    request.method, target_of(request), request.body.size(), request.body);
    if (!error_) {
      asio::write(stream_, asio::buffer(out), error_);
    }
  }

  std::expected<Response, std::error_code> answer(const Listener& listener) {
    while (!error_ && !parser_.is_done()) {
      read_some();
      auto& message = parser_.get();
      if (error_ || message[beast::http::field::content_type] != event_stream) {
        continue;
      }
      if (const json::array events = take_events(message.body(), error_);
          !error_ && !listener(events)) {
        return Response{};
      }
      if (parser_.is_done()) {
        error_ = beast::http::error::end_of_stream;
      }
    }
    if (error_ == beast::http::error::end_of_stream) {
      error_ = asio::error::connection_reset;
    }
    json::value body = error_ ? nullptr : json::parse(parser_.get().body(), error_);
    if (error_) {
      return std::unexpected(error_);
    }
    return Response{.code = static_cast<Code>(parser_.get().result_int()), .body = std::move(body)};
  }

 private:
  void read_some() {
    beast::http::async_read_some(stream_, buffer_, parser_,
                                 [this](const ErrorCode& error, std::size_t) { error_ = error; });
    await();
  }

  void await() {
    error_ = asio::error::timed_out;
    context_.restart();
    context_.run_for(timeout_);
  }

  Duration timeout_;
  ErrorCode error_;
  asio::io_context context_;
  asio::local::stream_protocol::socket stream_{context_};
  beast::flat_buffer buffer_;
  beast::http::response_parser<beast::http::string_body> parser_;
};

}  // namespace

std::expected<Response, std::error_code> send(const std::filesystem::path& socket,
                                              const Request& request, Duration timeout,
                                              const Listener& listener) {
  Conversation conversation(timeout);
  conversation.ask(socket, request);
  return conversation.answer(listener);
}

}  // namespace sinkd::http
