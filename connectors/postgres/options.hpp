#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/table_pattern.hpp"

namespace sinkd::postgres {

using Names = std::vector<std::string>;

/// libpq's connection parameters. They hold the password.
using Server = std::map<std::string, std::string>;

inline bool among(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Which tables a job takes.
struct Selection {
  std::vector<config::TablePattern> tables;
  std::vector<config::TablePattern> exclude;

  [[nodiscard]] bool matches(std::string_view schema, std::string_view name) const {
    return std::ranges::any_of(tables, [&](const auto& it) { return it.matches(schema, name); });
  }
  /// By its very name, and not through a glob.
  [[nodiscard]] bool names(std::string_view schema, std::string_view name) const {
    return std::ranges::any_of(
        tables, [&](const auto& it) { return it.literal() && it.matches(schema, name); });
  }
  [[nodiscard]] bool takes(std::string_view schema, std::string_view name) const {
    return matches(schema, name) &&
           std::ranges::none_of(exclude, [&](const auto& it) { return it.matches(schema, name); });
  }
};

/// What a job takes of one table.
struct Choice {
  Names columns;  ///< Empty for all.
  Names exclude_columns;
  Names key;  ///< Empty for the table's own.

  [[nodiscard]] bool takes(std::string_view column) const {
    return (columns.empty() || among(columns, column)) && !among(exclude_columns, column);
  }
};

struct Options {
  Server server;
  std::string job;
  std::string slot;
  std::string publication;
  bool own_slot = true;  ///< Else it is someone else's, and never made, altered or dropped.
  bool own_publication = true;
  Selection selection;
  Choice choice;
  std::vector<std::pair<config::TablePattern, Choice>> overrides;
  bool stall_on_schema_change = false;
  bool ignore_truncate = false;

  [[nodiscard]] const Choice& choice_for(std::string_view schema, std::string_view name) const {
    const auto match = std::ranges::find_if(
        overrides, [&](const auto& entry) { return entry.first.matches(schema, name); });
    return match == overrides.end() ? choice : match->second;
  }
};

}  // namespace sinkd::postgres
