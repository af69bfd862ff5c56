#include "core/lifecycle/placement.hpp"

#include <algorithm>

namespace sinkd {

Placement place(const std::vector<std::string>& jobs, const std::vector<std::string>& replicas,
                const Placement& current) {
  Placement next;
  std::map<std::string, int> load;
  for (const std::string& job : jobs) {
    const auto placed = current.find(job);
    if (placed != current.end() && std::ranges::count(replicas, placed->second) > 0) {
      next.insert(*placed);
      ++load[placed->second];
    }
  }
  for (const std::string& job : jobs) {
    if (!replicas.empty() && !next.contains(job)) {
      const std::string& idlest = *std::ranges::min_element(
          replicas, {}, [&](const std::string& replica) { return load[replica]; });
      next[job] = idlest;
      ++load[idlest];
    }
  }
  return next;
}

}  // namespace sinkd
