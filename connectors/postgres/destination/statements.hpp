#pragma once

#include "connectors/postgres/destination/route.hpp"

/// Statements that change a set of rows. Each takes one `text[]` for each of the lanes that it is
/// given, in their order.
namespace sinkd::postgres::into {

using Lanes = std::vector<const Route::Lane*>;

/// Locks the table as a COPY would, and asks whether these columns still have their types.
std::string hold_types(const Route& route, const Lanes& lanes);
std::string copy_statement(const Route& route, const Lanes& lanes);

std::string delete_by_key(const Route& route, const Lanes& key);

/// Removes as many of each set of equal rows as are given. `plain` are those of the lanes that
/// have no NULL, and whose values the server can look up.
std::string delete_equal_rows(const Route& route, const Lanes& lanes, const Lanes& plain);

/// The arrays for `old_key`, if the key changes, follow those for `lanes`. Empty if there is
/// nothing to set. It passes over a row whose `GENERATED ALWAYS` identity would change.
std::string update_by_key(const Route& route, const Lanes& lanes, const Lanes& old_key);

/// For the rows that `update_by_key` passes over: deletes each, and inserts what it would become.
/// Empty if there can be none.
std::string renumber_by_key(const Route& route, const Lanes& lanes, const Lanes& old_key);

std::string insert_missing(const Route& route, const Lanes& lanes);

}  // namespace sinkd::postgres::into
