#pragma once

#include "connectors/mysql/binlog/event.hpp"
#include "connectors/mysql/values/declaration.hpp"
#include "core/model/structure.hpp"

namespace sinkd::mysql {

/// A column as the binlog describes it. Its declaration still lacks what `collation_id` says: a
/// string is text, its size is in bytes, and labels are in the column's character set.
struct LoggedColumn {
  Declaration declaration;
  std::uint64_t collation_id = 0;
  int length_bytes = 0;  ///< What comes before each value of a string; an ENUM's or SET's own size.
  std::string comma = ",";  ///< Between the labels of a SET, in their character set.
};

/// The event that comes before a table's rows.
struct TableMap {
  static constexpr std::size_t id_size = 6;

  /// Only the name, which is cheap.
  static Result<std::pair<std::string_view, std::string_view>> name_in(std::string_view body);
  static Result<TableMap> parse(std::string_view body, bool is_mariadb);

  std::vector<LoggedColumn> columns;
  std::vector<std::size_t> key;
};

}  // namespace sinkd::mysql
