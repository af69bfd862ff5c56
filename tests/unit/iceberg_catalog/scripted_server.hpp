#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "connectors/iceberg/http/client.hpp"

namespace sinkd::iceberg {

/// An HTTP server on loopback that gives the answers that a test has lined up, and then 418.
/// It keeps connections open, as real ones do.
class ScriptedServer {
 public:
  struct Answer {
    int status = 200;
    std::string body;
    http::Headers headers;
  };
  static constexpr int hang_up = 0;
  static constexpr int stay_silent = -1;

  struct Heard {
    std::string line;  ///< Like `GET /a?b=c`.
    http::Headers headers;
    std::string body;
  };

  ScriptedServer();
  ~ScriptedServer();

  void will_answer(std::initializer_list<Answer> answers);

  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + port(); }
  [[nodiscard]] std::string port() const { return std::to_string(port_); }
  [[nodiscard]] Heard heard(std::size_t index) const;
  [[nodiscard]] std::vector<std::string> lines() const;
  /// That header of each request.
  [[nodiscard]] std::vector<std::string> headers(const std::string& name) const;

 private:
  void accept_all();
  void serve(int socket);
  Answer take(Heard request);

  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::deque<Answer> script_;
  std::vector<Heard> heard_;
  std::jthread acceptor_;
};

}  // namespace sinkd::iceberg
