#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/progress.hpp"
#include "core/model/table.hpp"

namespace sinkd {

/// One value, as a range of Batch::bytes. Rows that share a value share the range, so an encoder
/// can tell by comparing cells that it has rendered this value already.
struct Cell {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  static constexpr Cell null() { return {.offset = no_offset, .size = 0}; }
  /// The row says nothing about this column: an old value that the source does not keep, or a
  /// large one that an update did not change.
  static constexpr Cell absent() { return {.offset = no_offset, .size = 1}; }
  [[nodiscard]] constexpr bool has_value() const { return offset != no_offset; }
  bool operator==(const Cell&) const = default;

  static constexpr std::uint32_t no_offset = std::numeric_limits<std::uint32_t>::max();
};

enum class Op : std::uint8_t {
  read,    ///< A copied row: `after`.
  insert,  ///< `after`.
  /// `after`, and perhaps `before`. If the key has changed, `before` has at least the old key.
  update,
  remove,    ///< `before`, with at least the key; where the table has none, with every value.
  truncate,  ///< No cells.
};

/// Where a copied row stands in the snapshot.
enum class Edge : std::uint8_t { none, first, first_of_table, last_of_table, last };

/// A database's transaction. For a copy, the moment that it shows.
struct Transaction {
  std::uint64_t id = 0;
  std::int64_t unix_microseconds = 0;  ///< Of its commit.
  std::uint64_t previous_commit = 0;   ///< A position in the database's log; 0 if unknown.
  // Only MySQL's:
  std::uint32_t server_id = 0;
  std::string gtid;
  std::string log_file;  ///< Which Row::log_position is in.
};

/// Something that rows are read from in order: one log file, one transaction, one table's copy.
struct Origin {
  std::string id;    ///< The same on every reading, and never that of another origin.
  std::string name;  ///< What the operator calls it: the file's path.
  std::string key;   ///< Keeps its rows together and in order where the table has no key.
  std::string_view unit = "offset";  ///< What Row::position counts. A literal.
  Transaction transaction;
};

/// One event. A log line is a row too.
struct Row {
  static constexpr std::uint32_t no_cells = std::numeric_limits<std::uint32_t>::max();

  std::uint64_t position = 0;       ///< Within the origin: the line's offset.
  std::uint64_t log_position = 0;   ///< Of a change, in the database's log. Rows may share one.
  std::uint32_t origin = 0;         ///< Index into Batch::origins.
  std::uint32_t table = 0;          ///< Index into Batch::tables.
  std::uint32_t before = no_cells;  ///< Index of the first of its old values in Batch::cells.
  std::uint32_t after = no_cells;   ///< Likewise for its new values; one cell for each column.
  Op op = Op::insert;
  Edge edge = Edge::none;
  /// The body is a valid JSON object, with no space around it. JSON formats send that object, and
  /// add to it the `value` columns that are not absent.
  bool document = false;
};

/// Rows on their way, and the progress that they make. It may hold no rows and still move progress.
struct Batch {
  std::string bytes;
  std::vector<Cell> cells;
  std::vector<Row> rows;
  std::vector<Origin> origins;
  Tables tables;

  /// Where the source resumes once these rows and all before them are committed.
  Delta delta;
  /// The latest Want::probe whose head lies at or before the end of this batch. The first batch to
  /// tell of a probe ends between two of the source's transactions, so a cutover can stop there.
  std::uint64_t reached = 0;
  /// The source had nothing more to give just now.
  bool drained = false;
  /// All that existed when the job began lies in this batch or before it. A load ends here.
  bool hydrated = false;
  /// The source cannot resume from here, so these rows are committed only together with a later
  /// batch that is not provisional.
  bool provisional = false;
  /// Part of the source cannot be read, such as one file of many. Set on every batch while it
  /// lasts: the job delivers the rest, then stalls with this error.
  std::optional<Error> obstacle;

  /// Copies a value to the end of `bytes`.
  Cell store(std::string_view value) {
    const Cell cell{.offset = static_cast<std::uint32_t>(bytes.size()),
                    .size = static_cast<std::uint32_t>(value.size())};
    bytes.append(value);
    return cell;
  }
  /// The cell must have a value.
  [[nodiscard]] std::string_view text(Cell cell) const {
    return {bytes.data() + cell.offset, cell.size};
  }
  [[nodiscard]] std::span<const Cell> after(const Row& row) const {
    return {cells.data() + row.after, tables[row.table]->columns.size()};
  }
  [[nodiscard]] std::span<const Cell> before(const Row& row) const {
    return {cells.data() + row.before, tables[row.table]->columns.size()};
  }

  /// Empties the batch, and keeps its memory for the next rows.
  void clear();
};

}  // namespace sinkd
