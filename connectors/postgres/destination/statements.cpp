#include "connectors/postgres/destination/statements.hpp"

#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

using Lane = Route::Lane;

template <typename Test>
Lanes only(Lanes lanes, const Test& test) {
  std::erase_if(lanes, [&](const Lane* lane) { return !test(*lane); });
  return lanes;
}

Lanes written(const Lanes& lanes) {
  return only(lanes, [](const Lane& it) { return !it.column.generated; });
}

Lanes key_of(const Lanes& lanes) {
  return only(lanes, [](const Lane& it) { return it.in_key; });
}

Lanes always_identities(const Lanes& lanes) {
  return only(lanes, [](const Lane& it) { return it.column.always_identity; });
}

std::string name(const Lane* lane) {
  return identifier(lane->column.name);
}

std::string new_value(const Lane* lane) {
  return fmt::format("v.new{}::{}", lane->cell, lane->column.base_type);
}

std::string old_value(const Lane* lane) {
  return fmt::format("v.old{}::{}", lane->cell, lane->column.base_type);
}

/// The given rows, as the relation `v`.
std::string given(const Lanes& lanes, const Lanes& old_key = {}) {
  Names columns;
  for (const auto& [age, group] : {std::pair("new", &lanes), {"old", &old_key}}) {
    for (const Lane* lane : *group) {
      columns.push_back(
          fmt::format("unnest(${}::text[]) {}{}", columns.size() + 1, age, lane->cell));
    }
  }
  return fmt::format("(SELECT {}) v", joined(columns));
}

std::string matching(const Lanes& lanes, std::string (*value)(const Lane*) = new_value) {
  return joined(lanes, " AND ", [&](const Lane* lane) {
    return fmt::format("t.{}::{} {} {}", name(lane), lane->column.base_type, lane->column.equals,
                       value(lane));
  });
}

std::string matching_key(const Lanes& lanes, const Lanes& old_key) {
  return old_key.empty() ? matching(key_of(lanes)) : matching(old_key, old_value);
}

/// Those that an update may change, although no UPDATE can.
Lanes unsettable(const Lanes& lanes, const Lanes& old_key) {
  return only(always_identities(lanes),
              [&](const Lane& it) { return !it.in_key || !old_key.empty(); });
}

}  // namespace

std::string hold_types(const Route& route, const Lanes& lanes) {
  const auto pair = [](const auto* lane) {
    return fmt::format("({}, {})", literal(lane->column.name), literal(lane->column.type));
  };
  return fmt::format(
      "LOCK ONLY {0} IN ROW EXCLUSIVE MODE; SELECT count(*) = {1} FROM pg_attribute "
      "WHERE attrelid = {2}::regclass AND (attname::text, format_type(atttypid, atttypmod)) IN "
      "({3})",
      sql(route.name), lanes.size(), literal(sql(route.name)), joined(lanes, ", ", pair));
}

std::string copy_statement(const Route& route, const Lanes& lanes) {
  Names columns;
  std::ranges::transform(lanes, std::back_inserter(columns), name);
  if (route.marks_operations) {
    columns.push_back(identifier(op_column));
  }
  return fmt::format("COPY {} {} FROM STDIN", sql(route.name),
                     columns.empty() ? "" : '(' + joined(columns) + ')');
}

std::string delete_by_key(const Route& route, const Lanes& key) {
  return fmt::format("DELETE FROM {} t USING {} WHERE {}", route.own_rows(), given(key),
                     matching(key));
}

/// Rows are compared as text, since some types have no equality, and others a loose one.
std::string delete_equal_rows(const Route& route, const Lanes& lanes, const Lanes& plain) {
  const std::string image = joined(lanes, ", ", [](const Lane* lane) {
    return fmt::format("v.new{}::{}", lane->cell, lane->column.type);
  });
  const std::string kept = joined(
      plain, "", [](const Lane* lane) { return fmt::format(", min(new{0}) new{0}", lane->cell); });
  const std::string stored =
      joined(lanes, ", ", [](const Lane* lane) { return "t." + name(lane); });
  // The second form is no key for a hash, so only the rows that the others find are printed.
  const std::string comparison =
      plain.empty() ? "= v.image" : "IS NOT DISTINCT FROM v.image AND " + matching(plain);
  return fmt::format(
      "DELETE FROM {0} t USING ("
      "SELECT t.tableoid part, t.ctid place, v.copies, row_number() OVER (PARTITION BY v.image) n "
      "FROM {0} t JOIN (SELECT ROW({1})::text image, count(*) copies{2} FROM {3} GROUP BY 1) v "
      "ON ROW({4})::text {5}) found "
      "WHERE found.n <= found.copies AND t.ctid = found.place AND t.tableoid = found.part",
      route.own_rows(), image, kept, given(lanes), stored, comparison);
}

std::string update_by_key(const Route& route, const Lanes& lanes, const Lanes& old_key) {
  Lanes settable = only(written(lanes), [](const Lane& it) { return !it.column.always_identity; });
  if (settable.empty()) {
    return {};
  }
  // With nothing else to set, setting the key still tells whether the row is there.
  if (old_key.empty() && key_of(settable).size() < settable.size()) {
    settable = only(settable, [](const Lane& it) { return !it.in_key; });
  }
  const Lanes unchanged = unsettable(lanes, old_key);
  return fmt::format(
      "UPDATE {} t SET {} FROM {} WHERE {}{}", route.own_rows(),
      joined(settable, ", ", [](const Lane* lane) { return name(lane) + " = " + new_value(lane); }),
      given(lanes, old_key), matching_key(lanes, old_key),
      unchanged.empty() ? "" : " AND " + matching(unchanged));
}

std::string renumber_by_key(const Route& route, const Lanes& lanes, const Lanes& old_key) {
  const Lanes identities = unsettable(lanes, old_key);
  if (identities.empty()) {
    return {};
  }
  const std::string values = joined(route.stored_columns, ", ", [&](const std::string& column) {
    const Lanes lane = only(lanes, [&](const Lane& it) { return it.column.name == column; });
    return lane.empty() ? "t." + identifier(column) : new_value(lane.front());
  });
  return fmt::format(
      "WITH gone AS (DELETE FROM {} t USING {} WHERE {} AND NOT ({}) RETURNING {}) "
      "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT * FROM gone",
      route.own_rows(), given(lanes, old_key), matching_key(lanes, old_key), matching(identities),
      values, sql(route.name), joined(route.stored_columns, ", ", identifier));
}

std::string insert_missing(const Route& route, const Lanes& lanes) {
  return fmt::format(
      "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM {} "
      "WHERE NOT EXISTS (SELECT FROM {} t WHERE {})",
      sql(route.name), joined(written(lanes), ", ", name), joined(written(lanes), ", ", new_value),
      given(lanes), route.own_rows(), matching(key_of(lanes)));
}

}  // namespace sinkd::postgres::into
