#pragma once

#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// Tests whether each job could run, several at a time, and changes nothing. It blocks, and may be
/// called on any thread. Returns the findings of each plan.
std::vector<Findings> check_jobs(const std::vector<JobPlan>& plans, const Host& host,
                                 const Intent& intent);

bool has_problem(const Findings& findings);

}  // namespace sinkd
