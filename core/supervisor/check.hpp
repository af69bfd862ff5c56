#pragma once

#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// Findings by the name of a job, or of a connection that none of them uses.
using CheckReport = std::vector<std::pair<std::string, Findings>>;

/// Tests these connections, and whether each job could run, several at a time. It changes nothing.
/// It blocks, and may be called on any thread. The jobs come first in the report, in order.
CheckReport check_jobs(const std::vector<JobPlan>& plans, const ConnectionPlans& connections,
                       const ForumPlans& forums, const Host& host, const Intent& intent);

bool has_problem(const Findings& findings);

}  // namespace sinkd
