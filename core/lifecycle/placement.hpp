#pragma once

#include <map>
#include <string>
#include <vector>

namespace sinkd {

inline std::string replica_name(const std::string& node, int number) {
  return node + ".r" + std::to_string(number);
}

inline bool is_replica_of(const std::string& node, const std::string& replica) {
  return replica.substr(0, replica.rfind('.')) == node;
}

/// Replicas by job.
using Placement = std::map<std::string, std::string>;

/// Gives each job one of the replicas, if there are any. A job stays where it is while that replica
/// lives; the others go to whichever has the fewest.
Placement place(const std::vector<std::string>& jobs, const std::vector<std::string>& replicas,
                const Placement& current);

}  // namespace sinkd
