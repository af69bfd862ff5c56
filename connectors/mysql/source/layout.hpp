#pragma once

#include "connectors/mysql/binlog/table_map.hpp"
#include "connectors/mysql/source/shape.hpp"

namespace sinkd::mysql {

/// A table as one table map has it.
struct Layout {
  /// Today's catalog and the record add only what the binlog cannot show, such as that a
  /// BINARY(16) is a UUID.
  static Result<Layout> of(std::string_view table_map, const TableRecord& record, Link& link,
                           Call& call);

  std::vector<LoggedColumn> columns;
  Shape shape;
};

}  // namespace sinkd::mysql
