#pragma once

#include <map>
#include <optional>

#include "connectors/postgres/options.hpp"
#include "connectors/postgres/pgoutput.hpp"
#include "core/model/source.hpp"

namespace sinkd::postgres {

/// Which rows of a table the destination has. It gets the changes of just those.
struct Cursor {
  enum class Stage : std::uint8_t { waiting, partial, done };

  Stage stage = Stage::waiting;
  std::uint64_t rows = 0;
  // While partial:
  std::string order;  ///< A digest of what the rows are sorted by.
  Names last;         ///< The last row's key or, where there is none, its hash.
  /// How many of the rows with that hash it has. They are all alike.
  std::uint64_t repeats = 0;

  bool operator==(const Cursor&) const = default;
};

struct TableRecord {
  /// The membership of a table that has left the selection, and so has missed changes.
  static constexpr auto left = "left";

  Oid oid = 0;
  std::string schema;
  std::string name;
  std::string membership;
  std::string publication_version;
  Lsn since = 0;  ///< Changes that commit before this are not wanted.
  Names key;
  std::vector<Declaration> columns;  ///< As last delivered, with those that are left out.
  std::map<Oid, Oid> leaves;         ///< Each with its file.
  std::string doubt;                 ///< Why rows may have come or gone without events.
  Cursor cursor;

  [[nodiscard]] std::string full_name() const { return full_name_of(schema, name); }
  /// Until then the destination has nothing of it, so nothing can be missed.
  [[nodiscard]] bool has_begun() const { return cursor.stage != Cursor::Stage::waiting; }
  void write(Delta& delta) const;
  void erase(Delta& delta) const;
  void write_cursor(Delta& delta) const;
  bool operator==(const TableRecord&) const = default;
};

struct ServerIdentity {
  std::string system_id;
  std::uint32_t timeline = 0;
  Oid database = 0;

  bool operator==(const ServerIdentity&) const = default;
};

/// The source's progress. docs/stored-formats.md describes the stored form.
struct Bookmark {
  static constexpr int format_version = 1;
  /// In `restored`: that server has since written past the position.
  static constexpr auto overtaken = "overtaken";

  /// What the job had made before a reset.
  struct Former {
    std::string slot;
    std::string publication;
    ServerIdentity server;

    bool operator==(const Former&) const = default;
  };

  static Result<Bookmark> parse(const Progress& progress);
  static Delta mark(const Reset& reset, const Progress& former);

  /// All but the tables and their resets.
  void write(Delta& delta) const;
  static void write_position(Position position, Delta& delta);
  /// Of the position that the delta moves to.
  static std::optional<Lsn> lsn_in(const Delta& delta);
  static void forget_table_reset(const std::string& prefix, Delta& delta);

  std::optional<Start> reset;  ///< A user has asked to start over.
  Former former;
  /// The job is about to make these, so whatever has their names is its own.
  std::optional<Start> begun;
  std::string own_slot;
  std::string own_publication;

  // Once the slot exists:
  std::optional<Position> position;
  ServerIdentity server;
  Oid publication = 0;
  /// The start time of a server that was found to be behind the position.
  std::string restored;

  /// Of a load, which has tables and none of the above. Its timeline does not count.
  std::optional<ServerIdentity> loaded_from;
  std::map<std::string, TableRecord> tables;
  std::map<std::string, Start, std::less<>> table_resets;  ///< By `table_prefix`.

  bool operator==(const Bookmark&) const = default;
};

}  // namespace sinkd::postgres
