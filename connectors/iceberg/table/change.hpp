#pragma once

#include <set>

#include "connectors/iceberg/format/random.hpp"
#include "connectors/iceberg/table/head.hpp"

namespace sinkd::iceberg {

/// A manifest is rewritten whole when one of its files goes, so it stays small.
inline constexpr std::size_t most_manifest_entries = 1000;

/// What one new snapshot does.
struct Change {
  SnapshotId id = random_id();
  Files added;
  Files removed;  ///< Each is live.
  bool truncates = false;
  bool keeps_rows = false;
  std::set<std::string> manifests_to_merge;
  json::array other_updates;
  /// Files that were written for this very attempt, and are of no use if it fails.
  std::vector<std::string> drafts;
};

/// Makes the files durable, then tries once. False if another's commit came first: see
/// Head::commit.
Result<bool> commit_change(Head& head, const Change& change);

}  // namespace sinkd::iceberg
