#pragma once

#include "config/connector.hpp"
#include "connectors/postgres/options.hpp"

namespace sinkd::postgres::into {

DestinationPlan plan(const config::JobEntry& entry, const Server& server,
                     const std::string& id_prefix);

/// See ConnectionPlan. `peek` needs no rights, so it suits a source's connection too.
Result<Progress> peek(const Server& server, const JobContext& job, Call& call);
Result<> release(const Server& server, const JobContext& job, Call& call);

}  // namespace sinkd::postgres::into
