#pragma once

#include "connectors/postgres/options.hpp"
#include "connectors/sql/writing.hpp"

namespace sinkd::postgres::into {

using sinkd::sql::IfNotEmpty;
using sinkd::sql::op_column;
using sinkd::sql::progress_table_name;

constexpr std::size_t longest_name = 63;
constexpr auto usual_schema = "public";

struct Settings : sinkd::sql::Writing {
  Server server;
};

}  // namespace sinkd::postgres::into
