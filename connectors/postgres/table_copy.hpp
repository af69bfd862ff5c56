#pragma once

#include "connectors/postgres/copy_stream.hpp"
#include "connectors/postgres/shape.hpp"
#include "connectors/sql/batch_room.hpp"

namespace sinkd::postgres {

/// Turns the lines of one table's copy into rows, and counts them in its cursor.
class CopiedRows {
 public:
  struct Place {
    /// Whether the table opens or closes the whole snapshot.
    bool first = false;
    bool last = false;
    /// What the snapshot shows.
    Lsn log_position = 0;
    Transaction moment;
  };

  CopiedRows(Tracked& tracked, Shape shape, Place place)
      : tracked_(tracked), shape_(std::move(shape)), place_(std::move(place)) {}

  /// Adds the line's cells, which are `extras` more than the columns. Returns where they start.
  Result<std::size_t> decode(std::string_view line, std::size_t extras, Batch& batch) const;
  void add(std::size_t first_cell, bool last, Batch& batch);
  void finish();
  /// Names the table and the origin of the batch's rows, which may be none.
  void label(Batch& batch) const;

  [[nodiscard]] Tracked& tracked() const { return tracked_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  Tracked& tracked_;
  Shape shape_;
  Place place_;
};

/// Reads what is left of one table from a session's snapshot, and moves its cursor along.
class TableCopy {
 public:
  TableCopy(Session& view, const Listing& table, CopiedRows rows);

  Result<> start(Call& call);
  /// Does not wait. The batch may hold only its own rows. After an error, it still agrees with the
  /// cursor.
  Result<Halt> read(Batch& batch, const Want& want, Session& control, Call& call);

  [[nodiscard]] Tracked& tracked() const { return rows_.tracked(); }
  [[nodiscard]] bool done() const { return cursor().stage == Cursor::Stage::done; }
  [[nodiscard]] bool flowing() const { return stream_.flowing(); }
  /// Resuming costs the server a sort of the whole table.
  [[nodiscard]] bool dear_to_resume() const { return rows_.shape().sort_key.empty(); }

 private:
  [[nodiscard]] Cursor& cursor() const { return tracked().record.cursor; }
  Result<Halt> fill(Batch& batch, const Want& want, Call& call);
  Result<> add_row(Batch& batch, bool last);
  /// For a table with no sort key. False if the destination has that row already.
  bool count_hash(std::string_view hash);
  /// For a key that no index vouches for.
  [[nodiscard]] Result<> verify_key(const Batch& batch, std::size_t first_cell) const;

  CopiedRows rows_;
  std::string preparation_;
  std::string query_;
  CopyStream stream_;
  Chunk next_;  ///< Held back until it is known whether it is the last.
  std::uint64_t repeats_to_skip_;
};

}  // namespace sinkd::postgres
