#include "connectors/iceberg/maintenance/selection.hpp"

#include <algorithm>
#include <array>

#include "connectors/iceberg/table/file_writer.hpp"

namespace sinkd::iceberg {
namespace {

constexpr std::size_t files_a_merge = 5;
/// Each tier's files are below that size. Larger ones are good as they are.
constexpr std::array<std::int64_t, 4> tier_limits{256 << 10, 1280 << 10, 6400 << 10, 32 << 20};
constexpr std::size_t urgent_tiers = 2;
/// Rewriting so little costs next to nothing.
constexpr std::int64_t trifling_bytes = 1 << 20;
constexpr std::int64_t percent_deleted_to_fold = 30;
constexpr std::size_t manifests_a_merge = 8;

std::int64_t size_of(const Part& part) {
  return part.data->bytes;
}

bool can_rewrite(const Part& part) {
  return ::strcasecmp(part.data->format.c_str(), "parquet") == 0;
}

/// Splits them where a group would grow past the largest file.
void add_groups(std::span<const Part> parts, std::vector<Group>& groups) {
  while (parts.size() > 1) {
    std::int64_t bytes = 0;
    const auto end = std::ranges::find_if(
        parts, [&](const Part& it) { return (bytes += size_of(it)) > largest_file_bytes; });
    Group& group = groups.emplace_back(parts.begin(), end);
    parts = parts.subspan(group.size());
    std::ranges::stable_sort(group, {}, [](const Part& it) { return it.data->sequence; });
  }
}

/// The smallest files, up to the last that is no match for those before it.
std::size_t count_worth_merging(std::span<const Part> by_size) {
  std::size_t count = 0;
  std::int64_t bytes = 0;
  for (std::size_t index = 0; index < by_size.size(); bytes += size_of(by_size[index++])) {
    if (size_of(by_size[index]) <= std::max(2 * bytes, trifling_bytes)) {
      count = index + 1;
    }
  }
  return count;
}

void merge_within_partition(std::span<const Part> by_size, Pace pace, std::vector<Group>& groups) {
  if (pace == Pace::quiet) {
    add_groups(by_size.first(count_worth_merging(by_size)), groups);
    return;
  }
  for (const std::int64_t limit :
       std::span(tier_limits).first(pace == Pace::backlog ? urgent_tiers : tier_limits.size())) {
    const std::span tier(by_size.begin(), std::ranges::lower_bound(by_size, limit, {}, size_of));
    if (tier.size() >= files_a_merge) {
      add_groups(tier, groups);
    }
    by_size = by_size.subspan(tier.size());
  }
}

std::set<SnapshotId> protected_snapshots(const Metadata& table) {
  std::set<SnapshotId> ids{table.current};
  for (const auto& [name, ref] : table.other_refs) {
    ids.insert(ref.snapshot);
    for (const Snapshot* const it : table.ancestry(ref.is_branch ? ref.snapshot : no_snapshot)) {
      ids.insert(it->id);
    }
  }
  return ids;
}

}  // namespace

std::vector<Group> files_to_merge(std::span<const Part> parts, Pace pace) {
  std::map<std::pair<int, Partition>, Group> partitions;
  for (const Part& part : parts) {
    if (size_of(part) < tier_limits.back() && can_rewrite(part)) {
      partitions[{part.data->spec_id, part.data->partition}].push_back(part);
    }
  }
  std::vector<Group> groups;
  for (auto& [partition, small] : partitions) {
    std::ranges::stable_sort(small, {}, size_of);
    merge_within_partition(small, pace, groups);
  }
  // If time runs out, no partition is always the one that is left.
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  return groups;
}

std::vector<Group> files_to_fold(std::span<const Part> parts, Pace pace, bool copies_on_write) {
  std::vector<Group> groups;
  for (const Part& part : parts) {
    const bool pays = part.deleted_rows() * 100 >= part.data->rows * percent_deleted_to_fold ||
                      (pace == Pace::quiet && size_of(part) <= trifling_bytes);
    if (!part.deletes.empty() && can_rewrite(part) && (pays || copies_on_write)) {
      groups.push_back({part});
    }
  }
  return groups;
}

std::set<std::string> manifests_to_merge(std::span<const Manifest> manifests, Pace pace) {
  std::map<std::pair<int, bool>, std::set<std::string>> alike;
  for (const Manifest& it : manifests) {
    if (it.live_files() > 0 && std::cmp_less(it.live_files(), most_manifest_entries / 2)) {
      alike[{it.spec_id, it.of_deletes}].insert(it.path);
    }
  }
  std::set<std::string> paths;
  for (auto& [kind, small] : alike) {
    if (small.size() >= (pace == Pace::quiet ? 3 : manifests_a_merge)) {
      paths.merge(small);
    }
  }
  return paths;
}

std::vector<SnapshotId> snapshots_to_expire(const Metadata& table, const Retention& retention,
                                            std::int64_t unix_milliseconds) {
  const std::set<SnapshotId> spared = protected_snapshots(table);
  std::map<SnapshotId, std::size_t> newer_ones;
  for (const Snapshot* const it : table.ancestry(table.current)) {
    newer_ones.emplace(it->id, newer_ones.size());
  }
  const auto is_past = [&](const Snapshot& snapshot, const Retention& limit) {
    const auto newer = newer_ones.find(snapshot.id);
    return Duration(unix_milliseconds - snapshot.unix_milliseconds) > limit.age ||
           (newer != newer_ones.end() && newer->second >= limit.snapshots);
  };
  const Retention with_slack{.snapshots = retention.snapshots + (retention.snapshots / 10),
                             .age = retention.age + (retention.age / 10)};
  std::vector<SnapshotId> ids;
  bool is_due = false;
  for (const auto& [id, snapshot] : table.snapshots) {
    if (!spared.contains(id) && is_past(snapshot, retention)) {
      ids.push_back(id);
      is_due = is_due || is_past(snapshot, with_slack);
    }
  }
  return is_due ? ids : std::vector<SnapshotId>();
}

}  // namespace sinkd::iceberg
