#pragma once

#include "connectors/kafka/client.hpp"
#include "core/model/finding.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// Tests all that a job needs from the cluster, as far as that can be done without changing it.
Findings check_cluster(const Client& client, const Target& target, const Progress& defined,
                       const JobContext& job, Call& call);

}  // namespace sinkd::kafka
