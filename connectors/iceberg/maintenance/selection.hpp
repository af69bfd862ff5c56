#pragma once

#include <span>

#include "connectors/iceberg/maintenance/round.hpp"
#include "connectors/iceberg/settings.hpp"
#include "connectors/iceberg/table/contents.hpp"

// What is worth maintaining. These only choose.
namespace sinkd::iceberg {

/// Files of one partition that are to become one, oldest first.
using Group = std::vector<Part>;

/// Files are merged with others of about their size, so each row is rewritten only a few times.
std::vector<Group> files_to_merge(std::span<const Part> parts, Pace pace);
/// Each alone, to be rewritten without its deleted rows.
std::vector<Group> files_to_fold(std::span<const Part> parts, Pace pace, bool copies_on_write);

std::set<std::string> manifests_to_merge(std::span<const Manifest> manifests, Pace pace);

/// Never the current one, a tagged one or one of another branch. None until a tenth more than the
/// limit has gathered, so that an expiry does not follow every commit.
std::vector<SnapshotId> snapshots_to_expire(const Metadata& table, const Retention& retention,
                                            std::int64_t unix_milliseconds);

}  // namespace sinkd::iceberg
