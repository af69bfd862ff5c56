#include "connectors/iceberg/maintenance/orphans.hpp"

#include <fmt/core.h>

#include <ranges>

namespace sinkd::iceberg {

Tidied OrphanSweep::advance(const Round& round) {
  if (is_finished() || !round.may_delete_files() || (!suspects_ && round.has_staged)) {
    return {};
  }
  const Result<> listed = suspects_ ? Result<>() : list_suspects(round.head);
  Result<bool> proven = listed ? clear_suspects(round) : fail(listed.error());
  // A request that names them may still be on its way. A new snapshot makes it fail.
  proven = proven && *proven && !is_finished() ? round.commit({}) : proven;
  if (!proven || !*proven || is_finished()) {
    return proven ? Tidied() : fail(proven.error());
  }
  const auto values = std::views::values(*suspects_);
  const std::vector<std::string> orphans(values.begin(), values.end());
  suspects_->clear();
  if (const Result<> removed = round.head.folder().storage().remove(orphans, round.head.call());
      !removed) {
    return fail(removed.error());
  }
  return Report{orphans.size(), fmt::format("removed {} orphaned files", orphans.size())};
}

Result<> OrphanSweep::list_suspects(const Head& head) {
  const auto locations = head.folder().own_files(head.call());
  if (!locations) {
    return fail(locations.error());
  }
  suspects_.emplace();
  for (const std::string& location : *locations) {
    suspects_->emplace(name_in(location), location);
  }
  return {};
}

Result<bool> OrphanSweep::clear_suspects(const Round& round) {
  const Instant end =
      std::min(round.deadline, std::chrono::steady_clock::now() + std::chrono::seconds(1));
  const auto clear = [&](const std::string& location) { suspects_->erase(name_in(location)); };
  bool has_moved = false;
  for (const auto& [id, snapshot] : round.head.table().snapshots) {
    if (walked_.contains(id) || is_finished()) {
      continue;
    }
    if (std::exchange(has_moved, true) && std::chrono::steady_clock::now() >= end) {
      return false;
    }
    if (const Result<> walked = reach_.walk(round.head, snapshot, clear); !walked) {
      return fail(walked.error());
    }
    walked_.insert(id);
  }
  return true;
}

}  // namespace sinkd::iceberg
