#pragma once

#include <string_view>
#include <vector>

#include "config/connections.hpp"

namespace sinkd::config {

/// Notes a mistake unless this may name a job or a cluster.
void check_name(std::string_view name, const Value& entry);

/// The entries of `sinks`, then those of `streams`.
std::vector<JobPlan> read_jobs(const Value& root, const Connections& connections,
                               const std::vector<std::string_view>& clusters,
                               const ForumPlans& forums);

}  // namespace sinkd::config
