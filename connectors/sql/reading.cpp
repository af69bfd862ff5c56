#include "connectors/sql/reading.hpp"

namespace sinkd::sql {
namespace {

using config::TablePattern;
using config::Value;

constexpr Duration usual_commit_interval{100};

std::vector<TablePattern> read_patterns(const Value& list, const auto& make) {
  std::vector<TablePattern> patterns;
  for (const Value& item : list.list()) {
    patterns.push_back(make(item.text()));
    if (!patterns.back().complete()) {
      item.refuse("this is not a table's name", "write SCHEMA.TABLE, such as public.orders");
    }
  }
  return patterns;
}

Selection read_selection(const Value& from, std::string_view usual_schema) {
  const auto exact = [&](std::string_view text) { return TablePattern::exact(text, usual_schema); };
  const auto glob = [&](std::string_view text) { return TablePattern::glob(text, usual_schema); };
  const Value table = from["table"];
  if (table && from["tables"]) {
    table.refuse("cannot go together with `tables`", "move it into that list");
  } else if (!table && !from["tables"]) {
    table.refuse("is missing", "name one table here, or several in `tables`");
  } else if (table && table.text().contains('*') && !table.text().contains('"')) {
    table.refuse("takes no glob", "use `tables`, or put the name in double quotes");
  }
  return {.tables = table ? read_patterns(table.required(), exact)
                          : read_patterns(from["tables"] ? from["tables"].required() : table, glob),
          .exclude = read_patterns(from["exclude"], TablePattern::filter)};
}

Names read_names(const Value& list) {
  Names names;
  for (const Value& item : list.list()) {
    const std::string name = item.text();
    if (name.empty() || among(names, name)) {
      item.refuse(name.empty() ? "this is not a column's name" : "this column is listed twice",
                  "remove it");
    }
    names.push_back(name);
  }
  return names;
}

/// What is not set stays as it is in `choice`.
Choice read_choice(const Value& section, const Value& key, bool for_one_table, Choice choice) {
  const Value columns = section["columns"];
  const Value excluded = section["exclude_columns"];
  if (columns && excluded) {
    excluded.refuse("cannot go together with `columns`", "keep one of them");
  }
  if (columns || excluded) {
    choice.columns = read_names(columns ? columns.required() : columns);
    choice.exclude_columns = read_names(excluded);
    choice.for_one_table = for_one_table;
  }
  if (key) {
    choice.key = read_names(key.required());
  }
  return choice;
}

Query read_query(const Value& from) {
  refuse_all({from["table"], from["tables"], from["exclude"]}, "cannot go together with `query`",
             "remove it, or give it a stream of its own");
  const Query query{.name = from["name"].text(), .text = from["query"].verbatim()};
  if (query.name.empty()) {
    from["name"].refuse("is missing", "name the table that the query's rows make");
  }
  if (query.text.find_first_not_of(" \t\r\n;") == std::string::npos || query.text.contains('\0')) {
    from["query"].refuse("this is not a query", "write one SELECT statement");
  }
  return query;
}

}  // namespace

void refuse_all(std::initializer_list<Value> values, std::string_view cause, std::string_view fix) {
  for (const Value& value : values) {
    if (value) {
      value.refuse(cause, fix);
    }
  }
}

Reading Reading::read(const config::JobEntry& entry, std::string_view usual_schema) {
  const Value& from = entry.from;
  const bool is_query = static_cast<bool>(from["query"]);
  Reading reading{
      .job = entry.name,
      .is_stream = entry.is_stream,
      .selection = is_query ? Selection() : read_selection(from, usual_schema),
      .query = is_query ? std::optional(read_query(from)) : std::nullopt,
      .choice = read_choice(from, entry.key, is_query || from["table"], {}),
      .stall_on_schema_change = entry.on_schema_change.keyword({"evolve", "stall"}) == "stall",
      .ignore_truncate = entry.on_truncate.keyword({"apply", "ignore"}) == "ignore"};
  for (const auto& [pattern, settings] : entry.overrides) {
    reading.overrides.emplace_back(
        pattern, read_choice(settings, settings["key"], pattern.names_a_table(), reading.choice));
  }
  if (!is_query) {
    refuse_all({from["name"]}, "applies only to a `query`", "remove it");
  }
  if (entry.mode == Mode::load) {
    refuse_all({entry.on_truncate}, "does not apply to a load, which reads no changes",
               "remove it, or use `mode: cdc`");
  } else {
    refuse_all({from["query"]}, "applies only to a load, since a query has no changes",
               "make it a stream with `mode: load`");
  }
  return reading;
}

SourcePlan Reading::plan(const config::JobEntry& entry, std::string system) const {
  const bool is_load = entry.mode == Mode::load;
  SourcePlan plan{.system = std::move(system),
                  .fixed = {{"mode", is_load ? "load" : "cdc"}},
                  .has_tables = true,
                  .has_changes = !is_load,
                  .is_query = is_load && query,
                  .provisional = is_load && query && choice_for("", query->name).key.empty(),
                  .default_commit_interval = usual_commit_interval};
  if (entry.from["table"] && !selection.tables.empty()) {
    plan.fixed["table"] = selection.tables.front().text();
  }
  return plan;
}

}  // namespace sinkd::sql
