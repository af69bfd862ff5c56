#pragma once

#include "connectors/postgres/batch_room.hpp"
#include "connectors/postgres/round.hpp"
#include "connectors/postgres/shape.hpp"

namespace sinkd::postgres {

/// Reads what is left of one table from a round's view, and moves its cursor along.
class TableCopy {
 public:
  /// Whether the table opens or closes the whole snapshot.
  struct Place {
    bool first = false;
    bool last = false;
  };

  TableCopy(Round& round, Tracked& tracked, Shape shape, Place place);

  Result<> start(Call& call);
  /// Does not wait. The batch may hold only its own rows. After an error, it still agrees with the
  /// cursor.
  Result<Halt> read(Batch& batch, const Want& want, Session& control, Call& call);

  [[nodiscard]] Tracked& tracked() const { return tracked_; }
  [[nodiscard]] bool done() const { return tracked_.record.cursor.stage == Cursor::Stage::done; }
  /// Until its first row, the server may be sorting.
  [[nodiscard]] bool flowing() const { return flowing_; }
  /// Resuming costs the server a sort of the whole table.
  [[nodiscard]] bool dear_to_resume() const { return shape_.sort_key.empty(); }

 private:
  Result<Halt> fill(Batch& batch, const Want& want, Call& call);
  Result<> add_row(Batch& batch, bool last);
  /// For a table with no sort key. False if the destination has that row already.
  bool count_hash(std::string_view hash);
  Result<> excuse_silence(Session& control, Call& call);

  Round& round_;
  Tracked& tracked_;
  Shape shape_;
  Place place_;
  bool answered_ = false;
  bool flowing_ = false;
  Chunk next_;  ///< Held back until it is known whether it is the last.
  std::uint64_t repeats_to_skip_;
  Instant heard_at_ = std::chrono::steady_clock::now();
};

}  // namespace sinkd::postgres
