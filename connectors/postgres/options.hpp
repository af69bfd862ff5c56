#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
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

inline std::string full_name_of(const std::string& schema, const std::string& name) {
  return schema.empty() ? name : schema + '.' + name;
}

/// Which tables a job takes.
struct Selection {
  std::vector<config::TablePattern> tables;
  std::vector<config::TablePattern> exclude;
  bool unlogged_too = false;  ///< For a glob.

  [[nodiscard]] bool matches(std::string_view schema, std::string_view name) const {
    return std::ranges::any_of(tables, [&](const auto& it) { return it.matches(schema, name); });
  }
  /// By its very name, and not through a glob.
  [[nodiscard]] bool names(std::string_view schema, std::string_view name) const {
    return std::ranges::any_of(
        tables, [&](const auto& it) { return it.literal() && it.matches(schema, name); });
  }
  [[nodiscard]] bool excludes(std::string_view schema, std::string_view name) const {
    return std::ranges::any_of(exclude, [&](const auto& it) { return it.matches(schema, name); });
  }
  [[nodiscard]] bool takes(std::string_view schema, std::string_view name) const {
    return matches(schema, name) && !excludes(schema, name);
  }
};

/// What a job takes of one table.
struct Choice {
  Names columns;  ///< Empty for all.
  Names exclude_columns;
  bool for_one_table = false;  ///< So a name that the table lacks is a mistake.
  Names key;                   ///< Empty for the table's own.

  [[nodiscard]] bool takes(std::string_view column) const {
    return (columns.empty() || among(columns, column)) && !among(exclude_columns, column);
  }
};

/// What all the configured jobs of one connection use.
struct InUse {
  std::map<std::string, std::string> slots;  ///< Each with its job.
  std::multimap<std::string, std::string> publications;

  [[nodiscard]] InUse by_others_than(const std::string& job) const {
    InUse others = *this;
    const auto is_own = [&](const auto& entry) { return entry.second == job; };
    std::erase_if(others.slots, is_own);
    std::erase_if(others.publications, is_own);
    return others;
  }
};

/// What a load reads in place of tables.
struct Query {
  std::string name;
  std::string text;
};

struct Options {
  Server server;
  std::string job;
  bool is_stream = false;
  std::string slot;
  std::string publication;
  std::string copy_slot;
  std::shared_ptr<const InUse> in_use;
  bool own_slot = true;  ///< Else it is someone else's, and never made, altered or dropped.
  bool own_publication = true;
  Selection selection;
  std::optional<Query> query;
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
