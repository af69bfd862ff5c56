#pragma once

#include <map>
#include <optional>
#include <set>

#include "connectors/postgres/destination/memory.hpp"
#include "connectors/postgres/destination/settings.hpp"
#include "connectors/postgres/session.hpp"

namespace sinkd::postgres::into {

struct TargetColumn {
  std::string name;
  std::string type;
  std::string base_type;  ///< With no domain and no length, so that a cast cuts nothing off.
  std::string equals;     ///< Its type's operator.
  bool not_null = false;
  bool generated = false;
  bool identity = false;
  bool always_identity = false;
  std::string expression;
  std::string sequence;  ///< As SQL: the one that fills it.

  [[nodiscard]] bool needs_a_value() const {
    return not_null && expression.empty() && !identity && !generated;
  }
};

/// A target table as it is.
struct Standing {
  [[nodiscard]] const TargetColumn* find(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &TargetColumn::name);
    return found == columns.end() ? nullptr : &*found;
  }

  Oid oid = 0;
  char kind = 'r';
  bool has_primary_key = false;
  bool row_security = false;
  Names rights;    ///< The role's: `SELECT`, `INSERT`.
  Names triggers;  ///< Those that fire unless they are bypassed.
  std::vector<TargetColumn> columns;
  std::vector<std::set<std::string>> unique_keys;
  std::set<TableName> partitions;
  std::set<std::pair<TableName, std::string>> parts;  ///< Its partitions' too.
  bool has_rows = false;                              ///< Known only if the job begins with it.
};

/// A source table, and where it goes.
struct Target {
  [[nodiscard]] TableName source() const { return {.schema = table->schema, .name = table->name}; }
  [[nodiscard]] bool carries(std::string_view column) const {
    return std::ranges::count(table->columns, column, &Column::name) > 0;
  }
  /// It has one of the source's triggers, whose work is in the rows already.
  [[nodiscard]] bool repeats_a_trigger() const {
    return std::ranges::find_first_of(standing->triggers, blueprint.triggers) !=
           standing->triggers.end();
  }
  /// Whether the source gave a new column's default to its old rows, and cannot say what that was.
  [[nodiscard]] bool was_filled(const Structure::Field& field) const {
    return memory &&
           (field.filled_unseen ||
            (memory->storage != blueprint.storage && !field.first_value &&
             field.generated.empty() && (!field.expression.empty() || !field.identity.empty())));
  }
  /// The target's column for one of the source's, which may have been renamed since.
  [[nodiscard]] const TargetColumn* column_for(const std::string& column) const;
  /// Where a column that the source has renamed still has its old name.
  [[nodiscard]] const TargetColumn* under_former_name(const Structure::Field& field) const;

  TableRef table;
  TableName name;
  Structure blueprint;
  std::optional<Memory> memory;
  std::optional<Standing> standing;
  bool begins = false;  ///< The job has written nothing to it.
  bool own = false;     ///< The job has made it, or is about to.
};

/// What the target database holds, as far as some tables are concerned.
struct Site {
  struct Stocked {
    bool present = false;
    bool installable = false;  ///< Its extension is.
    Names labels;
  };

  /// The session's search path must be empty.
  static Result<Site> inspect(Session& session, const Settings& settings, const Tables& tables,
                              const Progress& defined, const Progress& made, Call& call);

  [[nodiscard]] bool may_create_in(const std::string& schema) const;
  /// The first of these, or of their own needs, that is not there and cannot be made.
  [[nodiscard]] const Structure::Need* lacking(const Structure::Needs& needs) const;

  std::string user;
  std::string database;
  std::string database_id;
  bool may_bypass = false;  ///< It may set `session_replication_role`.
  bool may_create_schemas = false;
  std::map<std::string, Names> schemas;  ///< Each with the role's rights.
  /// The names in use, each with the table that it belongs to; 0 for a sequence of no table.
  std::map<TableName, Oid> relations;
  std::map<std::string, Stocked> stock;  ///< By each need's description.
  std::vector<Target> targets;
  std::map<std::string, Memory> memories;  ///< Of all the job's tables.
};

/// Calls `visit` for each need of the structure, after that need's own.
void for_each_need(const Structure& structure,
                   const std::function<void(const Structure::Need&)>& visit);

}  // namespace sinkd::postgres::into
