#pragma once

#include <map>
#include <set>

#include "connectors/mysql/destination/progress_table.hpp"
#include "connectors/mysql/destination/settings.hpp"
#include "connectors/mysql/structure/definition.hpp"

namespace sinkd::mysql {

/// What the job's progress says about one source table's target.
struct Memory {
  /// A column of the source, when it was last seen under its name.
  struct Seen {
    int number = 0;
    std::string type;
  };

  /// By the source tables' full names.
  static Result<std::map<std::string, Memory>> read(const Progress& defined);
  [[nodiscard]] std::string text(const std::string& source) const;
  static std::string key(const std::string& source) { return table_prefix(source) + "target"; }

  TableName target;
  std::string storage;  ///< See Structure.
  std::map<std::string, Seen> columns;
};

/// What decides how a table is made on this server.
struct Abilities {
  static Result<Abilities> read(Session& session, Call& call);

  bool is_mariadb = false;
  std::string instance;
  std::set<std::string> collations;
  /// It tells all texts apart, even by their last spaces.
  [[nodiscard]] std::string exact_collation() const {
    return is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
  }
};

/// One source table, and where it goes.
struct Target {
  static std::string made_key(const TableName& name) { return "_made/" + name.full(); }
  static std::string index_key(const TableName& name, const std::string& index) {
    return fmt::format("_index/{}/{}", name.full(), index);
  }
  static std::string filled_key(const TableName& name) { return "_filled/" + name.full(); }

  [[nodiscard]] TableName source() const { return {.schema = table->schema, .name = table->name}; }
  /// With what the source has now.
  [[nodiscard]] Memory remembered() const;

  TableRef table;
  TableName name;
  Definition wanted;  ///< For the table's own columns.
  std::optional<Definition> standing;
  std::optional<Memory> memory;
  bool own = false;     ///< The job has made it, or will.
  bool begins = false;  ///< No source has gone into it yet.
  bool has_rows = false;
  Names made_indexes;  ///< Of those that it has.
};

/// All the targets, as they stand.
struct Site {
  static Result<Site> inspect(Session& session, const Settings& settings,
                              const ProgressTable& progress, const Tables& tables,
                              const Progress& defined, Call& call);

  Abilities abilities;
  std::map<std::string, Memory> memories;
  std::vector<Target> targets;
};

Result<bool> has_rows(Session& session, const TableName& table, Call& call);

}  // namespace sinkd::mysql
