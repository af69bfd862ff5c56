#pragma once

#include <optional>

#include "connectors/mysql/binlog/event.hpp"
#include "core/model/structure.hpp"

namespace sinkd::mysql {

/// What an ALTER TABLE does to one column, where the table maps cannot show it.
struct Edit {
  enum class Kind : std::uint8_t {
    drop,
    rename,        ///< To `value`.
    add,           ///< With NULL in the old rows.
    add_constant,  ///< With `value` in the old rows.
    add_computed,
    add_unseen,  ///< By a statement that was not read.
  };

  Kind kind = Kind::drop;
  std::string column;
  std::string value;

  bool operator==(const Edit&) const = default;
};

/// A query event.
struct LoggedQuery {
  static Result<LoggedQuery> read(const Event& event);

  std::string database;
  std::string text;
  std::uint64_t collation_id = 0;  ///< Of the text; 0 if unknown.
  bool has_escapes = true;
  bool may_be_temporary = false;  ///< Its session has used a temporary table.
};

/// As much of a statement as bears on what tables hold.
struct Statement {
  enum class Kind : std::uint8_t {
    other,
    begin,
    commit,
    rollback,
    savepoint,
    rollback_to,
    xa_end,
    xa_commit,
    xa_rollback,
    // From here on, they concern tables.
    truncate,
    drop_tables,
    drop_database,
    create_table,
    rename,        ///< Each table is followed by its new name.
    alter,         ///< Likewise, if it is renamed.
    feeds_shadow,  ///< A trigger of pt-online-schema-change.
    moves_rows,    ///< An ALTER that adds or removes rows, and logs none.
    writes_rows,   ///< In the place of its rows. The tables are all the names that it has.
  };

  static Statement parse(const LoggedQuery& query);

  Kind kind = Kind::other;
  std::string name;  ///< Of a savepoint, an XA transaction or a database.
  std::vector<TableName> tables;
  std::vector<Edit> edits;
};

}  // namespace sinkd::mysql
