#pragma once

#include "connectors/mysql/client/server.hpp"
#include "connectors/sql/audit.hpp"

namespace sinkd::mysql {

std::unique_ptr<sql::TargetReader> make_target_reader(Server server, JobContext job);

}  // namespace sinkd::mysql
