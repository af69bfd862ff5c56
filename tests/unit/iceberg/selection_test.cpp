#include "connectors/iceberg/maintenance/selection.hpp"

#include <gmock/gmock.h>

namespace sinkd::iceberg {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::int64_t mib = 1 << 20;

Part part_of(std::int64_t bytes, std::int64_t deleted_rows = 0, int partition = 0) {
  Part part{.data = std::make_shared<const File>(
                File{.partition = {Int128{partition}}, .rows = 100, .bytes = bytes})};
  if (deleted_rows > 0) {
    part.deletes.push_back(std::make_shared<const File>(File{.rows = deleted_rows}));
  }
  return part;
}

TEST(Merging, FilesStayFewAndEachByteIsRewrittenOnlyAFewTimes) {
  constexpr std::int64_t commits = 5000;
  constexpr std::int64_t bytes_a_commit = 60'000;
  std::vector<Part> parts;
  std::int64_t rewritten = 0;
  for (std::int64_t commit = 0; commit < commits; ++commit) {
    parts.push_back(part_of(bytes_a_commit));
    for (const Group& group : files_to_merge(parts, Pace::steady)) {
      std::int64_t bytes = 0;
      for (const Part& merged : group) {
        bytes += merged.data->bytes;
        std::erase_if(parts, [&](const Part& it) { return it.data == merged.data; });
      }
      parts.push_back(part_of(bytes));
      rewritten += bytes;
    }
    ASSERT_LE(parts.size(), 25);
  }
  EXPECT_LE(rewritten, 4 * commits * bytes_a_commit);
}

TEST(Merging, PartitionsStayApart) {
  const std::vector parts{part_of(1, 0, 1), part_of(1, 0, 2), part_of(1, 0, 1)};
  EXPECT_THAT(files_to_merge(parts, Pace::quiet), ElementsAre(SizeIs(2)));
}

TEST(Merging, ABacklogWaitsOnlyForSmallFiles) {
  const std::vector parts(5, part_of(4 * mib));
  EXPECT_THAT(files_to_merge(parts, Pace::backlog), IsEmpty());
  EXPECT_THAT(files_to_merge(parts, Pace::steady), ElementsAre(SizeIs(5)));
}

TEST(Merging, AQuietTableDoesNotRewriteALargeFileForASmallOne) {
  EXPECT_THAT(files_to_merge(std::vector{part_of(20 * mib), part_of(1000)}, Pace::quiet),
              IsEmpty());
}

TEST(Folding, PaysAtThirtyPercentOrWhereNoDeleteFileMayStay) {
  const std::vector parts{part_of(9 * mib), part_of(9 * mib, 29), part_of(9 * mib, 30)};
  EXPECT_THAT(files_to_fold(parts, Pace::quiet, false), SizeIs(1));
  EXPECT_THAT(files_to_fold(parts, Pace::steady, true), SizeIs(2));
}

/// Snapshot N was made N seconds after 1970.
Metadata line_of(SnapshotId snapshots) {
  Metadata table{.current = snapshots};
  for (SnapshotId id = 1; id <= snapshots; ++id) {
    table.snapshots[id] = {.id = id, .parent = id - 1, .unix_milliseconds = id * 1000};
  }
  return table;
}

TEST(Expiry, WaitsUntilATenthMoreHasGathered) {
  EXPECT_THAT(snapshots_to_expire(line_of(22), {.snapshots = 20}, 0), IsEmpty());
  EXPECT_THAT(snapshots_to_expire(line_of(23), {.snapshots = 20}, 0), ElementsAre(1, 2, 3));
}

TEST(Expiry, SparesTheCurrentSnapshotTagsAndBranches) {
  Metadata table = line_of(6);
  table.other_refs = {{"tag", {.snapshot = 4}}, {"branch", {.snapshot = 2, .is_branch = true}}};
  EXPECT_THAT(snapshots_to_expire(table, {.age = 1s}, 100'000), ElementsAre(3, 5));
}

}  // namespace
}  // namespace sinkd::iceberg
