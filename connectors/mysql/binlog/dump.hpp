#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "connectors/mysql/binlog/position.hpp"
#include "connectors/mysql/client/session.hpp"

namespace sinkd::mysql {

/// The server's stream of events. The library can only wait for them, so a thread does that.
class Dump {
 public:
  /// From the place or, if that has no file, from the GTIDs. `server_id` may be 0 for any.
  static Result<std::unique_ptr<Dump>> start(const Server& server, const Position& from,
                                             std::uint32_t server_id, Call& call);
  explicit Dump(Session session);
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;
  ~Dump();

  /// A whole event, or nothing if none has come. It holds until the next call.
  Result<std::string_view> next(const Call& call);
  void wait(Duration longest, const std::stop_token& stop);

 private:
  void receive(const std::stop_token& stop);

  Session session_;
  int socket_;  ///< A copy, since the library closes its own at an error.
  std::string taken_;
  std::string_view unread_;
  std::optional<Instant> silent_since_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string received_;  ///< Each event after its size.
  std::optional<Error> ending_;
  std::jthread receiver_;
};

}  // namespace sinkd::mysql
