#pragma once

#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {

/// What the server says of a table, a view or a query's result now.
struct Facts {
  /// Nothing if it is not there, or the user has no right on it.
  static Result<std::optional<Facts>> read(Session& session, const TableName& table, Call& call);
  static Result<Facts> of_query(Link& link, const sql::Query& query, Call& call);

  TableName name;
  std::string from;  ///< As SQL.
  std::string type;  ///< `BASE TABLE`, `VIEW`; empty for a query.
  std::string engine;
  bool has_snapshots = true;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::vector<Declaration> columns;
  std::vector<std::size_t> key;
  Names unloggable;  ///< Columns whose form in the binlog sinkd cannot read.

  [[nodiscard]] bool computed() const { return type.empty() || type == "VIEW"; }
};

/// The binlog has the columns that the server adds for some indexes.
inline bool is_hidden(std::string_view column) {
  return column.starts_with("!hidden!") || column.starts_with("DB_ROW_HASH_");
}

/// Whether the job takes a table of this name. A glob passes over the server's and sinkd's own
/// tables, and those of gh-ost and pt-online-schema-change.
bool selects(const sql::Selection& selection, std::string_view schema, std::string_view table);

/// Whether `other` is a copy that those tools make in order to alter `table`, or leave behind.
bool is_shadow_of(const TableName& other, const TableName& table);

/// The tables that the job takes, by name.
Result<std::vector<TableName>> list_tables(Session& session, const sql::Selection& selection,
                                           Call& call);

/// Each table after those that its foreign keys refer to, unless they form a cycle.
Result<std::vector<TableName>> parents_first(Session& session, const std::vector<TableName>& tables,
                                             Call& call);

/// An error for each name, not glob, that is not among these tables.
Errors missing_tables(const sql::Selection& selection, const std::vector<TableName>& tables);

/// `WHERE` and a condition on TABLE_SCHEMA and TABLE_NAME.
std::string where_table_is(const TableName& table);

}  // namespace sinkd::mysql
