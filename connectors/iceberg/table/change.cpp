#include "connectors/iceberg/table/change.hpp"

#include <algorithm>
#include <chrono>
#include <unordered_set>

#include "connectors/iceberg/format/manifest_list.hpp"
#include "connectors/iceberg/table/summary.hpp"

namespace sinkd::iceberg {
namespace {

/// The manifests of the snapshot to come.
struct Rearrangement {
  std::vector<Manifest> kept;
  /// By spec, and whether they are of deletes.
  std::map<std::pair<int, bool>, std::vector<Entry>> entries;

  void add(Status status, const FileRef& file) {
    entries[{file->spec_id, file->content != Content::data}].push_back({status, file});
  }
};

Result<Rearrangement> rearrange(const Head& head, const Change& change) {
  const auto manifests = head.manifests();
  if (!manifests) {
    return fail(manifests.error());
  }
  std::unordered_set<std::string_view> removed;
  for (const FileRef& file : change.removed) {
    removed.insert(file->path);
  }
  const auto goes = [&](const FileRef& it) {
    return change.truncates || removed.contains(it->path);
  };
  Rearrangement next;
  for (const FileRef& file : change.added) {
    next.add(Status::added, file);
  }
  for (const Manifest& manifest : *manifests) {
    const bool merges = change.manifests_to_merge.contains(manifest.path);
    const bool may_change = merges || change.truncates || !removed.empty();
    const Result<Files> files = may_change ? head.files_in(manifest) : Files();
    if (!files) {
      return fail(files.error());
    }
    if (merges || std::ranges::any_of(*files, goes)) {
      for (const FileRef& file : *files) {
        next.add(goes(file) ? Status::deleted : Status::existing, file);
      }
    } else if (manifest.live_files() > 0) {
      next.kept.push_back(manifest);
    }
  }
  return next;
}

/// Java refuses a table whose clock has run backwards.
Snapshot next_snapshot(const Head& head, SnapshotId id) {
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  return {.id = id,
          .parent = head.table().current,
          .sequence = head.table().last_sequence + 1,
          .unix_milliseconds =
              std::max(now.time_since_epoch().count(), head.table().updated_unix_milliseconds),
          .manifest_list = head.folder().new_manifest_list(id)};
}

Result<std::vector<Manifest>> write_manifests(const Head& head, const Rearrangement& next,
                                              const Snapshot& snapshot) {
  std::vector<Manifest> manifests;
  for (const auto& [kind, all] : next.entries) {
    const Spec& spec = head.table().specs.at(kind.first);
    for (std::span<const Entry> rest = all; !rest.empty();) {
      const auto entries = rest.first(std::min(rest.size(), most_manifest_entries));
      rest = rest.subspan(entries.size());
      const std::string bytes = manifest_bytes(head.table(), spec, entries, snapshot.id);
      Manifest& manifest = manifests.emplace_back(summary_of(spec, entries, snapshot));
      manifest.path = head.folder().new_manifest();
      manifest.bytes = std::ssize(bytes);
      if (auto written = head.folder().storage().write(manifest.path, bytes, head.call());
          !written) {
        return fail(written.error());
      }
    }
  }
  return manifests;
}

json::array updates_for(const Metadata& table, const Snapshot& snapshot, json::object summary) {
  json::object definition{{"snapshot-id", snapshot.id},
                          {"sequence-number", snapshot.sequence},
                          {"timestamp-ms", snapshot.unix_milliseconds},
                          {"manifest-list", snapshot.manifest_list},
                          {"schema-id", table.schema.id},
                          {"summary", std::move(summary)}};
  if (snapshot.parent != no_snapshot) {
    definition["parent-snapshot-id"] = snapshot.parent;
  }
  json::object ref{{"action", "set-snapshot-ref"},
                   {"ref-name", "main"},
                   {"type", "branch"},
                   {"snapshot-id", snapshot.id}};
  ref.insert(table.main_ref.begin(), table.main_ref.end());
  return {{{"action", "add-snapshot"}, {"snapshot", std::move(definition)}}, std::move(ref)};
}

}  // namespace

Result<bool> commit_change(Head& head, const Change& change) {
  const Snapshot snapshot = next_snapshot(head, change.id);
  const Result<Rearrangement> next = rearrange(head, change);
  auto manifests = next ? write_manifests(head, *next, snapshot) : fail(next.error());
  if (!manifests) {
    return fail(manifests.error());
  }
  std::vector<std::string> drafts = change.drafts;
  drafts.push_back(snapshot.manifest_list);
  std::ranges::transform(*manifests, std::back_inserter(drafts), &Manifest::path);
  manifests->insert(manifests->end(), next->kept.begin(), next->kept.end());

  Storage& storage = head.folder().storage();
  Result<> written =
      storage.write(snapshot.manifest_list, manifest_list_bytes(*manifests, snapshot), head.call());
  written = written ? storage.sync(head.call()) : written;
  if (!written) {
    return fail(written.error());
  }
  Summary summary(head.table(), *manifests);
  for (const auto& [kind, entries] : next->entries) {
    summary.count(entries);
  }
  json::array updates = updates_for(head.table(), snapshot, summary.entries(change.keeps_rows));
  updates.insert(updates.end(), change.other_updates.begin(), change.other_updates.end());
  Result<bool> committed = head.commit(updates);
  if (!committed || *committed) {
    return committed;
  }
  // Something on the way may have sent the request twice, and only the second was refused.
  const Snapshot* const landed = head.table().find(change.id);
  if (landed != nullptr && landed->manifest_list == snapshot.manifest_list) {
    return true;
  }
  // It may even have expired already, but then so has its parent.
  if (snapshot.parent == no_snapshot || head.table().find(snapshot.parent) != nullptr) {
    head.folder().discard(drafts, head.call());
  }
  return false;
}

}  // namespace sinkd::iceberg
