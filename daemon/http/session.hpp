#pragma once

#include <array>
#include <boost/asio/steady_timer.hpp>

#include "core/model/time.hpp"
#include "daemon/http/channel.hpp"
#include "daemon/http/message.hpp"

namespace sinkd::http {

/// One connection: one request, and its answer. Its calls to the channel keep it alive.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Channel::Socket socket, Tls tls, Handler handler, std::function<void()> on_sending);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void start();
  void close();

  [[nodiscard]] bool closed() const { return closed_; }
  /// Its answer has no end.
  [[nodiscard]] bool follows() const { return follows_; }
  /// Since when it is the client's turn: to send its request, to read, or to hang up. Or since
  /// when it seems to have left.
  [[nodiscard]] std::optional<Instant> waiting_since() const {
    return waiting_since_ ? waiting_since_ : silent_since_;
  }
  [[nodiscard]] std::size_t unsent_bytes() const { return out_.size(); }

 private:
  struct Parser;

  void receive();
  void parse(std::size_t bytes);
  void watch_for_leaving();
  void answer(Response response);
  void send(std::string bytes);
  void send_more();
  void discard_input();
  void wait_for_client(Duration patience);
  void stop_waiting();
  /// Goes on with `step` after a success, and else closes.
  Channel::Done then(void (Session::*step)());

  boost::asio::steady_timer timer_;
  Channel channel_;
  Handler handler_;
  std::function<void()> on_sending_;
  std::unique_ptr<Parser> parser_;
  std::array<char, 2048> in_{};
  std::string out_;
  Pieces pieces_;
  std::optional<Instant> waiting_since_;
  /// Over TCP, a client that has left looks like one that has only stopped sending.
  std::optional<Instant> silent_since_;
  bool head_only_ = false;
  bool follows_ = false;
  bool closed_ = false;
};

}  // namespace sinkd::http
