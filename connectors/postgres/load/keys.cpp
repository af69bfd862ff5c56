#include "connectors/postgres/load/keys.hpp"

#include <fmt/format.h>

#include <functional>
#include <ranges>

namespace sinkd::postgres {
namespace {

/// The best of each table comes first.
constexpr auto unique_indexes_query = R"(
  SELECT i.indexrelid, i.indrelid, i.indisprimary OR i.indisreplident, a.attname, a.attnotnull
  FROM pg_index i CROSS JOIN unnest(i.indkey) WITH ORDINALITY k(attnum, place)
  JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
  WHERE i.indrelid = ANY ('{{{}}}') AND i.indisunique AND i.indisvalid AND i.indpred IS NULL
    AND i.indexprs IS NULL AND k.place <= i.indnkeyatts
  ORDER BY NOT i.indisprimary, NOT i.indisreplident, i.indexrelid, k.place)";

struct UniqueIndex {
  Oid oid = 0;
  bool names_rows = false;
  bool nullable = false;
  Names columns;
};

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
  const auto oids = std::views::transform(catalog.tables, &TableFacts::oid);
  Result<Answers> rows = session.ask("read the catalog",
                                     fmt::format(unique_indexes_query, fmt::join(oids, ",")), call);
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

}  // namespace sinkd::postgres
