#pragma once

#include "connectors/mysql/source/catalog.hpp"
#include "connectors/mysql/source/order.hpp"

namespace sinkd::mysql {

/// How the rows of a table, with these columns, become cells. The copy and the binlog share it.
struct Shape {
  static Result<Shape> of(Link& link, const Facts& facts);
  /// For a TRUNCATE, which comes with no table map: as the last row had it, as near as is known.
  static Result<Shape> of_record(Link& link, const TableRecord& record, Call& call);

  /// The index of the first. After an error the batch has no more cells than before.
  Result<std::uint32_t> add_cells(Tuple tuple, Batch& batch, Link& link, Call& call) const;
  /// The key's values, for a message.
  [[nodiscard]] std::string row_name(Tuple tuple) const;
  /// Notes these columns in the record. Fails if the job cannot go on with them.
  Result<> adopt(TableRecord& record, Link& link) const;

  TableRef table;
  std::vector<Declaration> columns;      ///< All that a tuple has.
  std::vector<std::size_t> fields;       ///< Of each of the table's columns, its place in a tuple.
  std::vector<Transcoder*> transcoders;  ///< Likewise; null for most.
  Order order;
};

}  // namespace sinkd::mysql
