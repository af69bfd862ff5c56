#pragma once

#include "connectors/postgres/shape.hpp"

// The order in which a table is copied. Only the server compares keys: it alone knows each type's
// and each collation's rules.

namespace sinkd::postgres {

/// To run first, in the transaction of each statement below.
std::string search_path_statement(const Shape& shape);

/// All the rows, as they come.
std::string unordered_query(const Listing& table, const Shape& shape);

/// The rows after the cursor, in order. With no sort key, each ends in its hash, and those that
/// have the cursor's own hash come too. With an unproven key, each ends in whether another shares
/// it, and those that have a NULL in it come too.
std::string ordered_query(const Listing& table, const Shape& shape, const Cursor& cursor);

/// One row for each key, in order: whether it is at or before the cursor.
std::string coverage_query(const Shape& shape, const Cursor& cursor,
                           const std::vector<Names>& keys);

/// The values of these columns in the row with this key.
std::string lookup_query(const Listing& table, const Shape& shape, const Names& key,
                         const std::vector<std::size_t>& columns);

Names sort_key_in(const Shape& shape, Tuple tuple);
/// The one that `ordered_query` gives this row.
std::string hash_of(const Shape& shape, Tuple tuple);

}  // namespace sinkd::postgres
