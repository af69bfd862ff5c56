#pragma once

#include <map>
#include <string>
#include <vector>

namespace sinkd {

/// Replicas by job.
using Placement = std::map<std::string, std::string>;

/// Gives each job one of the replicas, if there are any. A job stays where it is while that replica
/// lives; the others go to whichever has the fewest.
Placement place(const std::vector<std::string>& jobs, const std::vector<std::string>& replicas,
                const Placement& current);

}  // namespace sinkd
