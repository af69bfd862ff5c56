#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "connectors/postgres/options.hpp"
#include "connectors/postgres/quoting.hpp"
#include "core/model/structure.hpp"

namespace sinkd::postgres::into {

using sinkd::sql::joined;

/// A clone of a server has its identifier, but not its start time.
constexpr std::string_view database_id_sql =
    "extract(epoch FROM pg_postmaster_start_time()) || '/' || current_database()";

inline std::string sql(const TableName& table) {
  return identifier(table.schema) + '.' + identifier(table.name);
}

/// A `text[]` with what `render` makes of each item.
template <typename Range, typename Render = std::identity>
std::string text_array(const Range& items, const Render& render = {}) {
  const auto quoted = [&](const auto& item) { return literal(std::invoke(render, item)); };
  return "ARRAY[" + joined(items, ", ", quoted) + "]::text[]";
}

}  // namespace sinkd::postgres::into
