#pragma once

#include "connectors/kafka/client.hpp"
#include "core/model/finding.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// Tests all that a job needs from the cluster and from any schema registry, as far as that can be
/// done without changing them.
Findings check_target(const Client& client, const Target& target, const Tables& tables,
                      const Progress& defined, const JobContext& job, Call& call);

}  // namespace sinkd::kafka
