#pragma once

#include <set>

#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/survey.hpp"

namespace sinkd::postgres {

/// A table that the job has taken on.
struct Tracked {
  TableRecord record;
  std::optional<TableFacts> facts;  ///< None once it is dropped, or has left.
  Size size;
  /// The catalog shows the present, and an older change may have NULL where it now allows none.
  std::set<std::string> seen_null;
  std::uint64_t edition = 0;  ///< Rises whenever its shapes must be made again.
  TableRef table;             ///< Its latest shape.

  [[nodiscard]] bool needs_copy() const {
    return facts && record.cursor.stage != Cursor::Stage::done;
  }
  /// Whether the destination may need its changes from a transaction that commits here.
  [[nodiscard]] bool follows(Lsn commit) const {
    return record.membership != TableRecord::left && commit >= record.since &&
           (record.cursor.stage == Cursor::Stage::done ||
            (facts && record.cursor.stage == Cursor::Stage::partial));
  }
};

/// How the tuples of one Relation become rows.
struct Shape {
  struct KeyPart {
    std::size_t column = 0;
    Types::Base type;
    std::string collation;
  };

  /// `types` describes the columns that the catalog no longer has in this form.
  static Shape of(const Relation& relation, const Tracked& tracked, const Types& types,
                  const Options& options, const std::string& database);

  /// Adjusts the cells of a row that start at `first` to the text forms of `Type`.
  void convert(Batch& batch, std::size_t first) const {
    for (const std::size_t column : money) {
      if (Cell& cell = batch.cells[first + column]; cell.has_value()) {
        cell = money_as_decimal(cell, table->columns[column].array, batch.bytes);
      }
    }
  }

  TableRef table;
  std::vector<std::size_t> fields;  ///< For each column, its place in a tuple.
  std::vector<std::size_t> money;
  /// A unique key by which the table is copied. If there is none, its rows' hashes serve.
  std::vector<KeyPart> sort_key;
  bool computed = false;      ///< See Listing::computed.
  bool unproven_key = false;  ///< Only the user says that the sort key is unique, and never NULL.
  std::string order;          ///< For Cursor::order.
  bool identifies = false;    ///< An old tuple has all that is needed to find its row.
};

/// What the server would send for the table as it is now.
Relation relation_of(const TableFacts& table, const Survey& survey);

}  // namespace sinkd::postgres
