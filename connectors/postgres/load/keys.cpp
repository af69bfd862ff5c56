#include "connectors/postgres/load/keys.hpp"

#include <fmt/format.h>

#include <functional>
#include <ranges>

namespace sinkd::postgres {
namespace {

constexpr auto doing = "read the catalog";

/// The best of each table comes first.
constexpr auto unique_indexes_query = R"(
  SELECT i.indexrelid, i.indrelid, i.indisprimary OR i.indisreplident, a.attname, a.attnotnull
  FROM pg_index i CROSS JOIN unnest(i.indkey) WITH ORDINALITY k(attnum, place)
  JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
  WHERE i.indrelid = ANY ('{{{}}}') AND i.indisunique AND i.indisvalid AND i.indpred IS NULL
    AND i.indexprs IS NULL AND k.place <= i.indnkeyatts
  ORDER BY NOT i.indisprimary, NOT i.indisreplident, i.indexrelid, k.place)";

constexpr auto references_query = R"(
  SELECT DISTINCT conrelid, confrelid FROM pg_constraint
  WHERE contype = 'f' AND conrelid = ANY ('{{{0}}}') AND confrelid = ANY ('{{{0}}}') ORDER BY 1, 2)";

struct UniqueIndex {
  Oid oid = 0;
  bool names_rows = false;
  bool nullable = false;
  Names columns;
};

/// Each table's index in the catalog.
std::map<Oid, std::size_t> places_in(const Catalog& catalog) {
  std::map<Oid, std::size_t> places;
  for (const TableFacts& table : catalog.tables) {
    places.emplace(table.oid, places.size());
  }
  return places;
}

LoadKeys choose(const TableFacts& table, const std::vector<UniqueIndex>& indexes,
                const Choice& choice) {
  const auto best = std::ranges::find_if(indexes, [&](const UniqueIndex& index) {
    return !index.nullable &&
           std::ranges::all_of(index.columns, std::bind_front(&Choice::takes, &choice));
  });
  if (best != indexes.end()) {
    return {.naming = choice.key.empty() && best->names_rows ? best->columns : choice.key,
            .sorting = best->columns};
  }
  // What is computed may differ a little each time, so its rows' hashes are a last resort.
  const bool sorts = table.computed() && !choice.key.empty();
  return {.naming = choice.key, .sorting = sorts ? choice.key : Names(), .proven = !sorts};
}

}  // namespace

Result<std::vector<LoadKeys>> read_load_keys(Session& session, const Catalog& catalog,
                                             const Options& options, Call& call) {
  const std::map<Oid, std::size_t> places = places_in(catalog);
  Result<Answers> rows = session.ask(
      doing, fmt::format(unique_indexes_query, fmt::join(std::views::keys(places), ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  std::map<Oid, std::vector<UniqueIndex>> indexes;
  for (Answer& row : *rows) {
    const Oid oid = row.oid();
    std::vector<UniqueIndex>& of_table = indexes[row.oid()];
    if (of_table.empty() || of_table.back().oid != oid) {
      of_table.push_back({.oid = oid});
    }
    UniqueIndex& index = of_table.back();
    index.names_rows = row.flag();
    index.columns.push_back(row.text());
    index.nullable = !row.flag() || index.nullable;
  }
  std::vector<LoadKeys> keys;
  keys.reserve(catalog.tables.size());
  for (const TableFacts& table : catalog.tables) {
    keys.push_back(choose(table, indexes[table.oid], options.choice_for(table.schema, table.name)));
  }
  return keys;
}

Result<std::vector<std::size_t>> parents_first(Session& session, const Catalog& catalog,
                                               Call& call) {
  const std::map<Oid, std::size_t> places = places_in(catalog);
  Result<Answers> rows = session.ask(
      doing, fmt::format(references_query, fmt::join(std::views::keys(places), ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  std::vector<std::vector<std::size_t>> parents(places.size());
  for (Answer& row : *rows) {
    std::vector<std::size_t>& of_child = parents[places.at(row.oid())];
    of_child.push_back(places.at(row.oid()));
  }
  std::vector<std::size_t> order;
  std::vector<bool> seen(places.size());
  const std::function<void(std::size_t)> visit = [&](std::size_t table) {
    if (!seen[table]) {
      seen[table] = true;
      std::ranges::for_each(parents[table], std::cref(visit));
      order.push_back(table);
    }
  };
  for (std::size_t table = 0; table < places.size(); ++table) {
    visit(table);
  }
  return order;
}

}  // namespace sinkd::postgres
