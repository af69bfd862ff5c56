#pragma once

#include <deque>

#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/session.hpp"

namespace sinkd::postgres {

/// The messages of the job's slot, with room to look ahead.
class WalStream {
 public:
  /// Sends every transaction that commits at or after `from`. Fails if the server or the slot no
  /// longer fit the bookmark.
  static Result<WalStream> start(const Options& options, const Bookmark& bookmark, Lsn from,
                                 Session& control, Call& call);

  /// The message after `skipped` others, if it has arrived; else empty. It holds until popped.
  Result<std::string_view> peek(Call& call, std::size_t skipped = 0);
  void pop() { queue_.pop_front(); }
  void wait(Duration longest, const std::stop_token& stop) const { session_.wait(longest, stop); }

  /// Whether a backlog comes faster if it is left unread for some milliseconds at a time.
  [[nodiscard]] bool gathers() const { return gathers_; }

  /// Keeps the connection alive, and lets the server forget all before `durable`.
  Result<> report(Lsn received, Lsn durable);

 private:
  explicit WalStream(Session session);
  Result<> take_slot(const Options& options, Lsn from, Session& control, Call& call);

  Session session_;
  bool gathers_;
  std::deque<Chunk> queue_;
  std::optional<Instant> silent_since_;
};

}  // namespace sinkd::postgres
