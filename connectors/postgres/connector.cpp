#include "connectors/postgres/connector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "connectors/postgres/destination/destination.hpp"
#include "connectors/postgres/load/source.hpp"
#include "connectors/postgres/quoting.hpp"
#include "connectors/postgres/setup.hpp"
#include "connectors/postgres/source.hpp"
#include "connectors/postgres/url.hpp"

namespace sinkd::postgres {
namespace {

using config::TablePattern;
using config::Value;

constexpr Duration usual_commit_interval{100};
constexpr std::size_t longest_name = 63;
/// A job's name may have 48 characters.
constexpr std::size_t longest_prefix = longest_name - 48;

struct Connection {
  Server server;
  std::string id_prefix;
  std::shared_ptr<InUse> in_use = std::make_shared<InUse>();

  /// Of the job's own slot and publication.
  [[nodiscard]] std::string usual_name(const std::string& job) const {
    std::string name = id_prefix + job;
    std::ranges::replace(name, '-', '_');
    return name;
  }
};

bool is_slot_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

Connection read_connection(const Value& value) {
  value.allow_keys({"type", "id_prefix", "url", "password"});
  Connection connection{.server = read_server(value),
                        .id_prefix = value["id_prefix"].text("sinkd-")};
  if (!is_slot_name(connection.usual_name("a"))) {
    value["id_prefix"].refuse("this cannot start the name of a replication slot",
                              "use lower-case letters, digits, '_' and '-'");
  }
  return connection;
}

std::vector<TablePattern> read_patterns(const Value& list, TablePattern (*make)(std::string_view)) {
  std::vector<TablePattern> patterns;
  for (const Value& item : list.list()) {
    patterns.push_back(make(item.text()));
    if (!patterns.back().complete()) {
      item.refuse("this is not a table's name", "write SCHEMA.TABLE, such as public.orders");
    }
  }
  return patterns;
}

Selection read_selection(const Value& from) {
  const Value table = from["table"];
  if (table && from["tables"]) {
    table.refuse("cannot go together with `tables`", "move it into that list");
  } else if (!table && !from["tables"]) {
    table.refuse("is missing", "name one table here, or several in `tables`");
  } else if (table && table.text().contains('*') && !table.text().contains('"')) {
    table.refuse("takes no glob", "use `tables`, or put the name in double quotes");
  }
  return {.tables = table ? read_patterns(table.required(), TablePattern::exact)
                          : read_patterns(from["tables"] ? from["tables"].required() : table,
                                          TablePattern::glob),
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

void read_slot_and_publication(const Value& from, Connection& connection, Options& options) {
  const Value slot = from["slot"];
  const Value publication = from["publication"];
  options.own_slot = !slot;
  options.own_publication = !publication;
  options.slot = slot.text(connection.usual_name(options.job));
  options.publication = publication.text(connection.usual_name(options.job));
  if (slot && !is_slot_name(options.slot)) {
    slot.refuse("this is not the name of a replication slot",
                "use up to 63 lower-case letters, digits and '_'");
  } else if (options.slot.size() > longest_name) {
    from["connection"].refuse(
        fmt::format("the slot's name would be '{}', which is too long", options.slot),
        fmt::format("shorten the job's name, or `id_prefix` to {} characters", longest_prefix));
  }
  if (publication && (options.publication.empty() || options.publication.size() > longest_name)) {
    publication.refuse("this is not the name of a publication", "use 1 to 63 bytes");
  } else if (slot && !publication) {
    slot.refuse("needs `publication` too, since a slot cannot use one that is newer than itself",
                "add the publication that was read through this slot");
  }
  // With a digest for the job, since its own slot may have a name of the greatest length.
  options.copy_slot = connection.usual_name("copy_").substr(0, longest_name - 16) +
                      sha256(options.slot).substr(0, 16);
  options.in_use = connection.in_use;
  connection.in_use->publications.emplace(options.publication, options.job);
  const auto [user, is_first] = connection.in_use->slots.emplace(options.slot, options.job);
  if (!is_first && user->second != options.job) {
    (slot ? slot : from["connection"])
        .refuse(fmt::format("'{}' uses the slot '{}' already", user->second, options.slot),
                slot ? "give each job its own slot" : "rename one of the jobs");
  }
}

void refuse_all(std::initializer_list<Value> values, std::string_view cause, std::string_view fix) {
  for (const Value& value : values) {
    if (value) {
      value.refuse(cause, fix);
    }
  }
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

Options read_options(const config::JobEntry& entry, Connection& connection) {
  const Value& from = entry.from;
  from.allow_keys({"connection", "table", "tables", "exclude", "columns", "exclude_columns", "slot",
                   "publication", "query", "name"});
  const bool is_query = static_cast<bool>(from["query"]);
  Options options{
      .server = connection.server,
      .job = entry.name,
      .is_stream = entry.is_stream,
      .selection = is_query ? Selection() : read_selection(from),
      .query = is_query ? std::optional(read_query(from)) : std::nullopt,
      .choice = read_choice(from, entry.key, is_query || from["table"], {}),
      .stall_on_schema_change = entry.on_schema_change.keyword({"evolve", "stall"}) == "stall",
      .ignore_truncate = entry.on_truncate.keyword({"apply", "ignore"}) == "ignore"};
  for (const auto& [pattern, settings] : entry.overrides) {
    options.overrides.emplace_back(
        pattern, read_choice(settings, settings["key"], pattern.names_a_table(), options.choice));
  }
  if (!is_query) {
    refuse_all({from["name"]}, "applies only to a `query`", "remove it");
  }
  return options;
}

FixedSettings with_table(FixedSettings fixed, const Value& from, const Options& options) {
  if (from["table"] && !options.selection.tables.empty()) {
    fixed["table"] = options.selection.tables.front().text();
  }
  return fixed;
}

SourcePlan plan_load(const config::JobEntry& entry, Options options) {
  const Value& from = entry.from;
  refuse_all({from["slot"], from["publication"], entry.on_truncate},
             "does not apply to a load, which reads no changes", "remove it, or use `mode: cdc`");
  options.selection.unlogged_too = true;
  return {.system = "postgres",
          .fixed = with_table({{"mode", "load"}}, from, options),
          .has_tables = true,
          .is_query = options.query.has_value(),
          .provisional = options.query && options.choice_for("", options.query->name).key.empty(),
          .default_commit_interval = usual_commit_interval,
          .make = [options](const JobContext& job, std::unique_ptr<Source> /*predecessor*/) {
            return make_load_source(options, job);
          }};
}

SourcePlan plan(const config::JobEntry& entry, Connection& connection) {
  Options options = read_options(entry, connection);
  if (entry.mode == Mode::load) {
    return plan_load(entry, std::move(options));
  }
  refuse_all({entry.from["query"]}, "applies only to a load, since a query has no changes",
             "make it a stream with `mode: load`");
  read_slot_and_publication(entry.from, connection, options);
  return {.system = "postgres",
          .fixed = with_table(
              {{"mode", "cdc"}, {"slot", options.slot}, {"publication", options.publication}},
              entry.from, options),
          .has_tables = true,
          .has_changes = true,
          .takes_over = !options.own_slot,
          .default_start = options.own_slot ? Start::beginning : Start::present,
          .default_commit_interval = usual_commit_interval,
          .make = [options](const JobContext& job, std::unique_ptr<Source> /*predecessor*/) {
            return make_source(options, job);
          }};
}

}  // namespace

config::Endpoints connection(const Value& connection) {
  const auto it = std::make_shared<Connection>(read_connection(connection));
  return {
      .source = [it](const config::JobEntry& entry) { return plan(entry, *it); },
      .destination =
          [it](const config::JobEntry& entry) {
            return into::plan(entry, it->server, it->id_prefix);
          },
      .connection = {.peek = [it](const JobContext& job,
                                  Call& call) { return into::peek(it->server, job, call); },
                     .release = [it](const JobContext& job,
                                     Call& call) { return into::release(it->server, job, call); },
                     .release_source =
                         [it](const JobContext& job, const Progress& progress, Call& call) {
                           return release(it->server, *it->in_use, job.name,
                                          it->usual_name(job.name), progress, call);
                         },
                     .leavings =
                         [it](const JobContext& job, Call& call) {
                           return leavings(it->server, it->in_use->by_others_than(job.name),
                                           it->usual_name(job.name), call);
                         }}};
}

}  // namespace sinkd::postgres
