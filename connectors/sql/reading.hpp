#pragma once

#include "config/connector.hpp"
#include "connectors/sql/words.hpp"

namespace sinkd::sql {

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

/// What a load reads in place of tables.
struct Query {
  std::string name;
  std::string text;
};

/// What a job reads from a database.
struct Reading {
  /// A table that is named without a schema is in `usual_schema`.
  static Reading read(const config::JobEntry& entry, std::string_view usual_schema);

  /// All but what makes the source.
  [[nodiscard]] SourcePlan plan(const config::JobEntry& entry, std::string system) const;

  std::string job;
  bool is_stream = false;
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

/// Notes a mistake at each that is set.
void refuse_all(std::initializer_list<config::Value> values, std::string_view cause,
                std::string_view fix);

}  // namespace sinkd::sql
