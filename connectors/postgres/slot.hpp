#pragma once

#include <array>
#include <optional>

#include "connectors/postgres/session.hpp"
#include "core/model/source.hpp"

namespace sinkd::postgres {

struct SlotState {
  static Result<SlotState> read(Session& session, const std::string& name, Call& call);

  /// The WAL that the server keeps for it.
  [[nodiscard]] std::uint64_t held_bytes() const { return restart == 0 ? 0 : distance(restart); }
  [[nodiscard]] std::uint64_t distance(Lsn from) const { return head - std::min(head, from); }
  void warn(const std::string& name, Health& health) const;

  Lsn head = 0;  ///< The end of the server's log.
  bool exists = false;
  bool in_this_database = false;
  bool of_pgoutput = false;
  bool temporary = false;
  Lsn confirmed = 0;  ///< Nothing before this is sent any more. 0 while the slot is being made.
  Lsn restart = 0;
  int user_pid = 0;
  bool lost = false;
  bool endangered = false;
};

Error slot_in_use(const std::string& name, int pid);

/// Ends the connection that reads either slot, if it is a sinkd's under our role. A frozen host's
/// would otherwise last until `wal_sender_timeout`.
Result<> evict_predecessor(Session& session, const std::array<std::string, 2>& slots, Call& call);

/// How long a server may take to notice that a client of ours has gone.
constexpr Duration slot_release_time = std::chrono::seconds(3);

enum class Reach : std::uint8_t { this_database, any_database };

/// Succeeds if there is no such slot. Fails if someone is reading it.
Result<> drop_slot(Session& session, const std::string& name, Call& call,
                   Reach reach = Reach::this_database);

/// A position after every commit so far, which the stream is sure to pass soon.
Result<Lsn> note_head(Session& session, Call& call);

/// How long the making of a slot may wait for others before that is an error. It outlives attempts
/// and doubles with each such error, so that a server with long transactions gets its slot in the
/// end.
struct SlotPatience {
  int factor = 1;  ///< Of `stall_after`.
};

/// Makes a slot, which takes until every transaction that is writing has ended.
class SlotMaker {
 public:
  enum class Purpose : std::uint8_t {
    stream,
    snapshot,  ///< It lasts as long as this object, and so does its snapshot's name.
  };
  struct Made {
    Lsn start = 0;
    std::string snapshot;  ///< Shows just the transactions that commit before `start`.
  };

  /// Replaces any slot of that name.
  static Result<SlotMaker> start(const Server& server, Session& control, const std::string& name,
                                 Purpose purpose, SlotPatience& patience, Call& call);

  /// Does not wait.
  Result<std::optional<Made>> poll(Session& control, Call& call);
  void wait(Duration longest, const std::stop_token& stop) const { session_.wait(longest, stop); }

  /// The slot will start after this.
  [[nodiscard]] Lsn horizon() const { return horizon_; }
  /// Whom it waits for, if anyone.
  [[nodiscard]] const std::string& activity() const { return activity_; }

 private:
  SlotMaker(Session session, SlotPatience& patience)
      : session_(std::move(session)), patience_(&patience) {}
  Result<> look_for_blockers(Session& control, Call& call);

  Session session_;
  SlotPatience* patience_;
  Lsn horizon_ = 0;
  std::string activity_;
  Instant began_at_ = std::chrono::steady_clock::now();
  Instant looked_at_ = began_at_;
  Instant explained_at_ = looked_at_;
};

}  // namespace sinkd::postgres
