#pragma once

#include "connectors/postgres/publication.hpp"

namespace sinkd::postgres {

/// The job's tables and its publication, at one moment.
struct Survey {
  static Result<Survey> take(Session& session, const Options& options, Call& call);

  /// A selected table, by its full name.
  [[nodiscard]] const TableFacts* find(std::string_view name) const;
  /// For a table that a glob no longer selects: its rows now count as its parent's.
  [[nodiscard]] bool has_become_partition(Oid table) const;
  /// Whether the log has the column. A copy that changes will follow reads just those that it has.
  [[nodiscard]] bool streams(const Attribute& attribute) const;

  Catalog catalog;
  std::optional<Publication> publication;
  int version = 0;
  std::string user;
  std::string database;
  bool for_load = false;
};

}  // namespace sinkd::postgres
