#pragma once

#include "connectors/mysql/client/server.hpp"
#include "connectors/sql/writing.hpp"

namespace sinkd::mysql {

using sql::IfNotEmpty;
using sql::op_column;

constexpr std::size_t longest_name = 64;

struct Settings : sql::Writing {
  Server server;
  bool has_one_commit = false;  ///< See SourcePlan::provisional.

  [[nodiscard]] bool mirrors() const { return has_changes && !appends; }
};

}  // namespace sinkd::mysql
