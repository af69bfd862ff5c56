#pragma once

#include <map>

#include "connectors/mysql/binlog/position.hpp"
#include "connectors/mysql/binlog/statement.hpp"
#include "core/model/source.hpp"

namespace sinkd::mysql {

/// Which rows of a table the destination has. It gets the changes of just those.
struct Cursor {
  enum class Stage : std::uint8_t { waiting, partial, done };

  Stage stage = Stage::waiting;
  std::uint64_t rows = 0;
  // While partial:
  std::string order;          ///< A digest of what the rows are sorted by.
  Names last;                 ///< The last row's key, as the server gave it, or its hash.
  std::uint64_t repeats = 0;  ///< How many rows with that hash it has. They are all alike.
};

struct ColumnRecord {
  std::string name;
  int number = 0;  ///< Outlasts a change of name, and is never used again.
  std::string type;
  std::optional<Edit> addition;  ///< If it came after the copy began.
};

struct TableRecord {
  static constexpr auto dropped = "was dropped or renamed";
  static constexpr auto set_aside = "was renamed for a swap that has not followed";

  TableName name;
  std::vector<ColumnRecord> columns;
  int last_number = 0;
  std::vector<int> key;
  Names delivered;                 ///< The name and type of each column that the last row had.
  std::vector<Edit> shadow_edits;  ///< They hold once the shadow takes the table's place.
  bool shadow_is_fed = false;      ///< By the triggers of pt-online-schema-change.
  std::string fate;                ///< Why its changes are no longer followed.
  std::string doubt;               ///< Why the destination may differ from it.
  Place since;                     ///< Changes before this are not wanted.
  Cursor cursor;

  [[nodiscard]] bool has_begun() const { return cursor.stage != Cursor::Stage::waiting; }
  [[nodiscard]] bool needs_copy() const {
    return cursor.stage != Cursor::Stage::done && fate.empty();
  }
  void write(Delta& delta) const;
  void write_cursor(Delta& delta) const;
  void erase(Delta& delta) const;
};

/// How many of each table's changes in one transaction are delivered.
struct Passage {
  std::string gtid;
  std::vector<std::pair<std::string, std::uint64_t>> changes;
};

/// The source's progress. docs/stored-formats.md describes the stored form.
struct Bookmark {
  static constexpr int format_version = 1;

  static Result<Bookmark> parse(const Progress& progress);
  static Delta mark(const Reset& reset);

  /// The version and the server. It also takes back the marks of resets.
  void write_head(Delta& delta) const;
  static void write_position(const Position& position, const Passage& passage, Delta& delta);
  static std::optional<Place> place_in(const Delta& delta);
  [[nodiscard]] bool skips(const TableName& table) const;

  std::string server;  ///< Empty until the job has begun.
  Position position;
  Passage passage;  ///< Of the transaction at that position.
  std::map<TableName, TableRecord> tables;
  std::map<std::string, Start> resets;  ///< By their keys.
};

}  // namespace sinkd::mysql
