#include "connectors/iceberg/maintenance/expiry.hpp"

#include <fmt/core.h>

#include <boost/json/value_from.hpp>

#include "connectors/iceberg/maintenance/reach.hpp"
#include "connectors/iceberg/maintenance/selection.hpp"

namespace sinkd::iceberg {
namespace {

/// Kept snapshots that between them reach every old file that any kept one does. In one straight
/// line of history, a file that the oldest lacks has been removed for good, or is newer.
std::vector<const Snapshot*> guards_of(const Metadata& table, std::span<const Snapshot> expired) {
  const std::vector<const Snapshot*> line = table.ancestry(table.current);
  const auto is_older = [&](const Snapshot& it) { return it.sequence < line.back()->sequence; };
  if (!line.empty() && line.size() == table.snapshots.size() &&
      std::ranges::all_of(expired, is_older)) {
    return {line.back(), line.front()};
  }
  std::vector<const Snapshot*> all;
  all.reserve(table.snapshots.size());
  for (const auto& [id, snapshot] : table.snapshots) {
    all.push_back(&snapshot);
  }
  return all;
}

Result<std::vector<std::string>> files_only_in(const Head& head,
                                               std::span<const Snapshot> expired) {
  Reach reach;
  std::unordered_set<std::string> seen;
  Result<> walked;
  for (const Snapshot* const guard : guards_of(head.table(), expired)) {
    walked = walked ? reach.walk(head, *guard, [&](const auto& it) { seen.insert(name_in(it)); })
                    : walked;
  }
  std::vector<std::string> locations;
  const auto collect = [&](const std::string& location) {
    if (head.folder().holds(location) && seen.insert(name_in(location)).second) {
      locations.push_back(location);
    }
  };
  for (const Snapshot& snapshot : expired) {
    walked = walked ? reach.walk(head, snapshot, collect) : walked;
  }
  return walked ? Result<std::vector<std::string>>(std::move(locations)) : fail(walked.error());
}

}  // namespace

Tidied expire_snapshots(const Round& round, const Retention& retention) {
  Head& head = round.head;
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  const std::vector<SnapshotId> ids =
      snapshots_to_expire(head.table(), retention, now.time_since_epoch().count());
  if (ids.empty() || !round.may_delete_files()) {
    return {};
  }
  std::vector<Snapshot> expired(ids.size());
  std::ranges::transform(ids, expired.begin(),
                         [&](SnapshotId id) { return *head.table().find(id); });
  json::array same_refs;
  for (const auto& [name, ref] : head.table().other_refs) {
    same_refs.push_back(requirement_on_ref(name, ref.snapshot));
  }
  const json::object update{{"action", "remove-snapshots"},
                            {"snapshot-ids", json::value_from(ids)}};
  const Result<bool> committed = head.commit(json::array{update}, same_refs);
  if (!committed || !*committed) {
    return committed ? Tidied() : fail(committed.error());
  }
  std::erase_if(expired, [&](const Snapshot& it) { return head.table().find(it.id) != nullptr; });
  const auto files = files_only_in(head, expired);
  const Result<> removed =
      files ? head.folder().storage().remove(*files, head.call()) : fail(files.error());
  if (!removed) {
    return fail(removed.error());
  }
  return Report{files->size(),
                fmt::format("expired {} snapshots, with {} files", expired.size(), files->size())};
}

}  // namespace sinkd::iceberg
