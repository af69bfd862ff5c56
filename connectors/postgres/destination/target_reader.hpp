#pragma once

#include "connectors/postgres/options.hpp"
#include "connectors/sql/audit.hpp"

namespace sinkd::postgres::into {

std::unique_ptr<sinkd::sql::TargetReader> make_target_reader(Server server);

}  // namespace sinkd::postgres::into
