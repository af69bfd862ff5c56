#pragma once

#include <map>
#include <optional>

#include "connectors/postgres/types.hpp"

namespace sinkd::postgres {

struct Attribute {
  Declaration declaration;
  int number = 0;
  char generated = 0;  ///< `s` if it is stored, `v` if it is virtual.
  bool toastable = false;
  bool readable = true;
  std::string collation;  ///< As SQL; empty if its type has none.
  Types::Base base;
  Column column;

  bool operator==(const Attribute&) const = default;
};

/// A table, a partition, or something that only looks like one.
struct Listing {
  Oid oid = 0;
  Oid parent = 0;  ///< Of a partition.
  Oid schema_oid = 0;
  std::string schema;
  std::string name;
  char kind = 'r';
  bool logged = true;
  bool full_identity = false;
  bool has_toast = false;
  Oid file = 0;
  bool born_a_partition = false;  ///< So it brought no rows with it.
  bool schema_usable = true;
  bool row_security = false;
  bool owned = true;
  // Only of selected tables and their leaves, in the index's order:
  Names primary_key;  ///< Not if it is deferrable: it then may be broken between two changes.
  Names identity;     ///< The replica identity's columns, unless it is full.
  std::string query;  ///< If it is one's result, which has a name and no schema.

  [[nodiscard]] std::string full_name() const { return full_name_of(schema, name); }
  [[nodiscard]] std::string sql() const;
  [[nodiscard]] const Names& unique_key() const { return full_identity ? primary_key : identity; }
  /// For a FROM clause. Rows of the tables that inherit from it are not its own.
  [[nodiscard]] std::string own_rows_sql() const;
  /// Its rows are worked out when they are asked for, which may take any time.
  [[nodiscard]] bool computed() const { return kind == 'v' || kind == 'f'; }
  [[nodiscard]] bool partitioned() const { return kind == 'p'; }
  bool operator==(const Listing&) const = default;
};

/// A selected table.
struct TableFacts : Listing {
  std::vector<Attribute> attributes;
  std::vector<Listing> leaves;
  std::vector<Listing> ancestors;

  [[nodiscard]] const Attribute* find(std::string_view column) const;
  bool operator==(const TableFacts&) const = default;
};

struct Catalog {
  /// Takes no lock on any table. The session must be in a transaction with one snapshot.
  static Result<Catalog> read(Session& session, const Selection& selection, Call& call);

  [[nodiscard]] bool has_match(const config::TablePattern& pattern) const;

  std::map<Oid, Listing> listings;  ///< Of the whole database.
  std::vector<TableFacts> tables;   ///< By name.
};

struct Size {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// The server's estimates for the selected tables.
Result<std::map<Oid, Size>> estimate_sizes(Session& session, const Catalog& catalog, Call& call);

}  // namespace sinkd::postgres
