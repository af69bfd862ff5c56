#pragma once

#include <deque>

#include "connectors/postgres/roster.hpp"
#include "connectors/postgres/round.hpp"
#include "connectors/postgres/table_copy.hpp"

namespace sinkd::postgres {

/// Copies the roster's tables, in rounds. Each takes a fresh view, lets the stream catch up with
/// it, and goes on from the cursor. So at any moment the rows read are the table's, up to its
/// cursor, as of the stream's position; and a crash merely ends a round.
class Snapshot {
 public:
  Snapshot(const Options& options, Session& control, Roster& roster, SlotPatience& patience)
      : options_(options), control_(control), roster_(roster), patience_(patience) {}

  /// Begins or advances a round, without waiting. True once its view can be read.
  Result<bool> prepare(Call& call);
  /// How far the stream must be read before the copy, and no further.
  [[nodiscard]] Lsn limit() const { return round_->limit(); }
  /// The stream is at the limit, and the roster is newer than the view.
  void caught_up(Position position);
  [[nodiscard]] bool copying() const { return copying_; }

  /// Like TableCopy::read. It may end the round.
  Result<Halt> read(Batch& batch, const Want& want, Call& call);
  void end_round();
  void wait(Duration longest, const std::stop_token& stop) const { round_->wait(longest, stop); }
  [[nodiscard]] std::string activity() const;

 private:
  Result<> line_up(Call& call);
  Result<> end_with_rows(Call& call);
  Result<> start_next_table(Call& call);
  [[nodiscard]] bool round_is_over() const;

  const Options& options_;
  Session& control_;
  Roster& roster_;
  SlotPatience& patience_;
  std::optional<Round> round_;
  std::deque<Tracked*> tables_;  ///< Those that were published before the round began.
  std::optional<TableCopy> copy_;
  bool copying_ = false;
  Instant began_at_;
  std::optional<Instant> ends_at_;
};

}  // namespace sinkd::postgres
