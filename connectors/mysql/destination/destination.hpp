#pragma once

#include "connectors/mysql/destination/settings.hpp"

namespace sinkd::mysql {

DestinationPlan plan_destination(const config::JobEntry& entry, const Server& server,
                                 const std::string& id_prefix);

Result<Progress> peek_progress(const Server& server, const JobContext& job, Call& call);
Result<> release_progress(const Server& server, const JobContext& job, Call& call);

}  // namespace sinkd::mysql
