#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd {

struct TableName {
  std::string schema;
  std::string name;

  [[nodiscard]] std::string full() const { return schema + '.' + name; }
  auto operator<=>(const TableName&) const = default;
};

/// What a database's table has besides its columns and key. Like the values' forms, its SQL is
/// PostgreSQL's, so that any source suits any destination.
struct Structure {
  struct Sequence {
    TableName name;
    std::string sql;  ///< Its name as a default spells it.
    std::string type;
    std::string options;               ///< `INCREMENT 1 START 1`
    std::optional<std::int64_t> last;  ///< None if the role may not read it.
    bool last_is_taken = false;
  };

  struct Need;
  using Needs = std::vector<std::shared_ptr<const Need>>;

  /// Something outside the table that its definition names: a type, a function, a sequence.
  struct Need {
    std::string kind;
    std::string name;       ///< As SQL.
    std::string schema;     ///< Empty if it is in none.
    std::string presence;   ///< A condition that holds where it exists.
    std::string creation;   ///< Empty if no copy brings it along.
    std::string extension;  ///< If it is part of one.
    std::vector<std::string> labels;
    std::optional<Sequence> sequence;
    Needs needs;

    [[nodiscard]] std::string description() const { return kind + ' ' + name; }
  };

  struct Field {
    std::string name;
    int number = 0;  ///< Outlasts a change of name, and is never used again. 0 if unknown.
    std::string type;
    std::string collation;  ///< Empty for its type's own.
    bool not_null = false;
    std::string identity;    ///< `ALWAYS`, `BY DEFAULT`, or empty.
    std::string generated;   ///< `STORED`, `VIRTUAL`, or empty.
    std::string expression;  ///< Its default, or what generates it.
    /// What the rows that are older than the column were given.
    std::optional<std::string> first_value;
    bool filled_unseen = false;  ///< They were given values that only a new copy can tell.
    std::string settings;        ///< Actions of an `ALTER TABLE`.
    std::string comment;
    std::optional<Sequence> sequence;  ///< The one that belongs to it.
    Needs type_needs;
    Needs expression_needs;
  };

  /// A constraint or an index.
  struct Part {
    enum class Kind : std::uint8_t {
      index,
      unique_index,
      primary_key,
      unique,  ///< Or an exclusion.
      check,
      foreign_key,
    };

    TableName table;  ///< The table itself, or one of its partitions.
    std::string name;
    Kind kind = Kind::index;
    std::string definition;  ///< All that follows its name and, for an index, its table.
    std::string whole;       ///< The part of the partitioned table that this is a piece of.
    bool deferrable = false;
    bool validated = true;
    bool clustered = false;
    bool replica_identity = false;
    bool is_key = false;  ///< Its columns are Table::key.
    std::string comment;
    TableName referenced;
    std::string referenced_sql;  ///< As `definition` spells it.
    std::vector<std::string> referenced_columns;
    Needs needs;
  };

  struct Partition {
    TableName name;
    TableName parent;
    std::string bound;
    std::string partition_key;
    std::string settings;
  };

  [[nodiscard]] const Field* find(std::string_view column) const {
    const auto found = std::ranges::find(fields, column, &Field::name);
    return found == fields.end() ? nullptr : &*found;
  }

  std::vector<Field> fields;  ///< Of the columns that the job takes, generated ones too.
  std::vector<Part> parts;    ///< Those of partitions before those of their parents.
  std::string partition_key;
  Needs partition_key_needs;
  std::vector<Partition> partitions;  ///< Each after its parent.
  std::string settings;               ///< Actions of an `ALTER TABLE`.
  std::string comment;
  std::vector<std::string> triggers;  ///< Their names.
  std::string storage;  ///< Changes when the table is rewritten, which loses each `first_value`.
  std::uint64_t bytes = 0;  ///< That its rows take, roughly.
  /// Types and sequences that the job's globs match, though no table may use them.
  Needs neighbours;
  /// What no copy brings along, for `check` to list: `view public.big_orders`.
  std::vector<std::string> left_behind;

  /// The same in the terms of Table::system, if those differ, for a destination of that system.
  std::any native;

  std::string database_id;             ///< Equal only for one database of one running server.
  std::int64_t unix_microseconds = 0;  ///< When it was read, by that server's clock.
  /// Whether the job would read a table of that name in this database.
  std::function<bool(const TableName&)> selects;
};

}  // namespace sinkd
