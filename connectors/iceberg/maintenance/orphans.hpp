#pragma once

#include <map>
#include <set>

#include "connectors/iceberg/maintenance/reach.hpp"
#include "connectors/iceberg/maintenance/round.hpp"

namespace sinkd::iceberg {

/// Removes the job's own files that no snapshot reaches: those of attempts that crashed or failed.
/// It must read every snapshot, and so takes as many rounds as it needs.
class OrphanSweep {
 public:
  Tidied advance(const Round& round);
  [[nodiscard]] bool is_finished() const { return suspects_ && suspects_->empty(); }

 private:
  Result<> list_suspects(const Head& head);
  /// Whether it has been through all the snapshots.
  Result<bool> clear_suspects(const Round& round);

  std::optional<std::map<std::string, std::string>> suspects_;  ///< Locations, by name.
  std::set<SnapshotId> walked_;
  Reach reach_;
};

}  // namespace sinkd::iceberg
