#include "connectors/postgres/load/inventory.hpp"

#include <fmt/core.h>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/load/keys.hpp"
#include "connectors/postgres/load/query.hpp"
#include "connectors/postgres/order.hpp"
#include "connectors/postgres/parents_first.hpp"
#include "connectors/postgres/quoting.hpp"
#include "connectors/postgres/surprises.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto begin_statement = R"(
  BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SELECT (SELECT system_identifier FROM pg_control_system()), oid,
         CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END,
         pg_snapshot_xmax(pg_current_snapshot()), (extract(epoch FROM now()) * 1000000)::bigint
  FROM pg_database WHERE datname = current_database())";

Result<Catalog> read_catalog(Session& session, const Options& options, Call& call) {
  if (!options.query) {
    return Catalog::read(session, options.selection, call);
  }
  Result<TableFacts> result = examine_query(session, *options.query, call);
  if (!result) {
    return fail(result.error());
  }
  return Catalog{.tables = {std::move(*result)}};
}

/// A load does not wait for tables to appear.
Errors idle_patterns(const Survey& survey, const Selection& selection) {
  Errors errors;
  for (const config::TablePattern& pattern : selection.tables) {
    if (!pattern.literal() && !survey.catalog.has_match(pattern)) {
      errors.push_back(lasting_error(
          fmt::format("no table matches {} in the database '{}'", pattern.text(), survey.database),
          {"Correct `tables`. Letter case counts, and a name with no schema is in `public`."}));
    }
  }
  return errors;
}

/// The rest of the connector then takes the sort key for the table's own.
void impose(const LoadKeys& keys, TableFacts& table) {
  table.full_identity = true;
  table.primary_key = keys.sorting;
  for (Attribute& attribute : table.attributes) {
    attribute.column.nullable =
        attribute.column.nullable && !among(keys.sorting, attribute.declaration.name);
  }
}

Item item_of(const TableFacts& table, const LoadKeys& keys, const Survey& survey,
             const Options& options) {
  const Relation relation = relation_of(table, survey);
  Item item{.tracked = {.record = {.oid = table.oid,
                                   .schema = table.schema,
                                   .name = table.name,
                                   .key = keys.naming,
                                   .columns = relation.columns},
                        .facts = table},
            .listing = static_cast<const Listing&>(table),
            .spooled = options.query && keys.sorting.empty()};
  item.shape = Shape::of(relation, item.tracked, {}, options, survey.database);
  item.tracked.facts.reset();
  item.shape.unproven_key = !keys.proven;
  if (options.query) {
    item.shape.order = sha256(item.shape.order + table.query).substr(0, item.shape.order.size());
  }
  return item;
}

/// From the first line of a plan: `Sort  (cost=1.02..1.03 rows=120 width=36)`.
Size size_in(std::string_view plan) {
  const auto number = [plan](std::string_view label, char end) {
    const std::string_view rest = plan.substr(plan.rfind(label) + label.size());
    return parse_number<std::uint64_t>(rest.substr(0, rest.find(end))).value_or(0);
  };
  return {.rows = number("rows=", ' '), .bytes = number("rows=", ' ') * number("width=", ')')};
}

/// Planning takes the locks, and finds the rights that a view or a query lacks. Unlike LOCK, it
/// needs no right to the columns that are left out.
Result<> plan(Item& item, Session& session, Call& call) {
  const Listing& table = item.listing;
  std::string sql = "SELECT FROM " + table.own_rows_sql();
  if (table.computed()) {
    sql = item.spooled ? unordered_query(table, item.shape) : ordered_query(table, item.shape, {});
  }
  Result<Answer> line = session.ask_one("read " + table.full_name(),
                                        search_path_statement(item.shape) + "EXPLAIN " + sql, call);
  if (!line) {
    Error error = line.error();
    // It was there a moment ago.
    error.recovery = session.sqlstate() == undefined_table ? Recovery::retry : error.recovery;
    return fail(std::move(error));
  }
  if (table.computed()) {
    item.tracked.size = size_in(line->text());
  }
  call.moved("locking the tables");
  return {};
}

Result<> add_items(Inventory& inventory, Survey& survey, Session& session, const Options& options,
                   Call& call) {
  Catalog& catalog = survey.catalog;
  const auto keys = read_load_keys(session, catalog, options, call);
  const auto order = keys ? parents_first(session, catalog, call) : fail(keys.error());
  auto sizes = order ? estimate_sizes(session, catalog, call) : fail(order.error());
  if (!sizes) {
    return fail(sizes.error());
  }
  inventory.items.reserve(order->size());
  for (const std::size_t index : *order) {
    TableFacts& table = catalog.tables[index];
    impose((*keys)[index], table);
    const Errors problems = load_problems(table, survey, options);
    append(inventory.problems, problems);
    if (problems.empty()) {
      Item& item = inventory.items.emplace_back(item_of(table, (*keys)[index], survey, options));
      item.tracked.size = (*sizes)[table.oid];
      if (Result<> planned = plan(item, session, call); !planned) {
        return planned;
      }
    }
  }
  return {};
}

}  // namespace

Result<Inventory> Inventory::take(Session& session, const Options& options, Call& call) {
  Result<Answer> row = session.ask_one("take a snapshot", begin_statement, call);
  Result<Catalog> catalog = row ? read_catalog(session, options, call) : fail(row.error());
  if (!catalog) {
    return fail(catalog.error());
  }
  Survey survey{.catalog = std::move(*catalog),
                .version = session.version(),
                .user = session.user(),
                .database = session.database(),
                .for_load = !options.copies_as_capture};
  Inventory inventory{.server = {.system_id = row->text(), .database = row->oid()},
                      .log_position = row->lsn(),
                      .moment = {.id = row->number<std::uint64_t>(),
                                 .unix_microseconds = row->number<std::int64_t>()},
                      .problems = missing_tables(survey, options)};
  append(inventory.problems, survey.for_load ? idle_patterns(survey, options.selection) : Errors());
  if (inventory.problems.empty() && survey.catalog.tables.empty()) {
    inventory.problems.push_back(
        lasting_error("no table is left to load",
                      {"Correct `tables` or `exclude`. A view is loaded only by its very name."}));
  }
  if (const Result<> added = add_items(inventory, survey, session, options, call); !added) {
    return fail(added.error());
  }
  if (inventory.problems.empty()) {
    inventory.warnings = surprises(survey, options);
  }
  return inventory;
}

}  // namespace sinkd::postgres
