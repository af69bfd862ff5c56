#pragma once

#include <map>
#include <optional>

#include "connectors/postgres/position.hpp"
#include "core/model/progress.hpp"
#include "core/model/structure.hpp"

namespace sinkd::postgres::into {

/// What the job's progress says about one source table's target.
struct Memory {
  /// A column of the source, when it was last seen under its name.
  struct Column {
    int number = 0;
    std::string type;
  };

  /// By the source tables' full names.
  static std::map<std::string, Memory> read(const Progress& defined);
  /// Adds the entries that `defined` does not have yet.
  void write(const std::string& table, const Progress& defined, Delta& delta) const;

  Oid oid = 0;
  TableName target;
  bool indexed = false;  ///< It has been completed since its copy.
  std::string storage;   ///< The source table's, when the target last had all its columns.
  std::map<std::string, Column> columns;
};

/// A constraint or an index that the job has made.
struct MadePart {
  /// By their keys among what the job has made.
  static std::map<std::string, MadePart> read(const Progress& made, Oid table);
  static std::string key(Oid table, const Structure::Part& part);
  [[nodiscard]] std::string text() const;

  TableName table;
  std::string name;
  Structure::Part::Kind kind = Structure::Part::Kind::index;
  bool deferrable = false;
};

}  // namespace sinkd::postgres::into
