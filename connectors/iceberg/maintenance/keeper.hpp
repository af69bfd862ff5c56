#pragma once

#include <array>

#include "connectors/iceberg/maintenance/compaction.hpp"
#include "connectors/iceberg/maintenance/orphans.hpp"

namespace sinkd::iceberg {

/// Maintains one table. A step that fails is logged, counted and put off: rows never wait for it.
class Keeper {
 public:
  /// As the metrics name them, in the order in which they run.
  static constexpr std::array steps{"compaction", "deletes", "manifests", "expiry", "orphans"};

  Keeper(Retention retention, bool copies_on_write)
      : retention_(retention), compactor_(copies_on_write) {}

  void tend(const Round& round);

 private:
  struct Setback {
    Duration pause{};
    Instant retry_at;
  };

  Tidied run(std::string_view step, const Round& round);
  void note_failure(std::size_t step, const Round& round, const Error& error);

  Retention retention_;
  Compactor compactor_;
  OrphanSweep sweep_;
  std::array<Setback, steps.size()> setbacks_;
  /// When the files last needed nothing, which saves reading an idle table's manifests.
  std::optional<std::pair<SnapshotId, Pace>> in_order_at_;
};

}  // namespace sinkd::iceberg
