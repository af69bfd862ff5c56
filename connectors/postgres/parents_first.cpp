#include "connectors/postgres/parents_first.hpp"

#include <fmt/format.h>

#include <functional>
#include <ranges>

namespace sinkd::postgres {
namespace {

constexpr auto references_query = R"(
  SELECT DISTINCT conrelid, confrelid FROM pg_constraint
  WHERE contype = 'f' AND conrelid = ANY ('{{{0}}}') AND confrelid = ANY ('{{{0}}}') ORDER BY 1, 2)";

/// Each table's index in the catalog.
std::map<Oid, std::size_t> places_in(const Catalog& catalog) {
  std::map<Oid, std::size_t> places;
  for (const TableFacts& table : catalog.tables) {
    places.emplace(table.oid, places.size());
  }
  return places;
}

}  // namespace

Result<std::vector<std::size_t>> parents_first(Session& session, const Catalog& catalog,
                                               Call& call) {
  const std::map<Oid, std::size_t> places = places_in(catalog);
  Result<Answers> rows =
      session.ask("read the catalog",
                  fmt::format(references_query, fmt::join(std::views::keys(places), ",")), call);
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
