#include "connectors/file/file_set.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace sinkd::file {
namespace {

using Fate = Generation::Fate;

bool older(const LogFile& one, const LogFile& other) {
  if (one.live() || other.live()) {
    return !one.live();
  }
  const Rank& first = one.name().rank;
  const Rank& second = other.name().rank;
  if (first.usual && second.usual && first != second) {
    return first.numbers < second.numbers;
  }
  return std::tie(one.status().modified, first.numbers) <
         std::tie(other.status().modified, second.numbers);
}

/// Sorts the listed files among their own places: the name of any other is out of date.
/// By insertion, since a mix of naming schemes has no strict order.
void sort_by_name(std::vector<Carrier*>& family) {
  std::vector<Carrier**> places;
  for (Carrier*& carrier : family) {
    if (!carrier->file.listed()) {
      continue;
    }
    places.push_back(&carrier);
    for (std::size_t at = places.size() - 1;
         at > 0 && older((*places[at])->file, (*places[at - 1])->file); --at) {
      std::swap(*places[at], *places[at - 1]);
    }
  }
}

/// Of several names for one inode, the first counts.
std::vector<const Sighting*> by_preference(const Listing& listing) {
  std::vector<const Sighting*> sightings;
  sightings.reserve(listing.files.size());
  for (const Sighting& sighting : std::views::values(listing.files)) {
    sightings.push_back(&sighting);
  }
  std::ranges::sort(sightings, {}, [](const Sighting* sighting) {
    return std::tuple(!sighting->name.live(), sighting->linked,
                      std::string_view(sighting->name.path));
  });
  return sightings;
}

}  // namespace

std::span<Carrier* const> FileSet::family(const std::string& path) const {
  const auto found = families_.find(path);
  return found == families_.end() ? std::span<Carrier* const>() : found->second;
}

void FileSet::unsettle_all() {
  for (const std::string& path : std::views::keys(families_)) {
    unsettle(path);
  }
}

void FileSet::settle(const std::string& family) {
  ledger_->agenda().add(family);
  for (const Carrier* carrier : this->family(family)) {
    ledger_->note_change(*carrier);
  }
  unsettled_.erase(family);
}

void FileSet::apply(Listing& listing, std::optional<Duration> ignore_older, Instant now,
                    Call& call) {
  needs_listing_ = false;
  const auto wall_time = std::chrono::system_clock::now();
  std::vector<Carrier*> arrivals;
  for (const Sighting* sighting : by_preference(listing)) {
    const auto status = status_of(sighting->name.path);
    if (!status && !is_absence(status.error())) {
      listing.blind_spots[sighting->name.path] = status.error();
      needs_listing_ = true;
    } else if (Carrier* added = status ? take(sighting->name, *status, now) : nullptr) {
      const bool too_old = ignore_older && std::chrono::floor<Duration>(
                                               wall_time - status->modified) > *ignore_older;
      added->ignored = too_old ? status->size : 0;
      arrivals.push_back(added);
    }
    call.moved("opening files");
  }
  for (auto entry = files_.begin(); entry != files_.end();) {
    Carrier& carrier = (entry++)->second;
    if (!std::exchange(carrier.sighted, false) && carrier.file.listed()) {
      lose_sight(carrier, listing, now);
    }
  }
  // Only now do the others have the names that a new file is ranked against.
  for (Carrier* carrier : arrivals) {
    join_family(*carrier);
  }
  for (const std::string& path : unsettled_) {
    if (const auto family = families_.find(path); family != families_.end()) {
      sort_by_name(family->second);
    }
  }
}

/// Returns the file if it is new.
Carrier* FileSet::take(const Name& name, const Status& status, Instant now) {
  if (status.kind != Kind::file) {
    return nullptr;
  }
  const Inode inode(status.device, status.id.inode);
  if (const auto known = files_.find(inode); known != files_.end()) {
    Carrier& carrier = known->second;
    if (carrier.sighted) {
      return nullptr;
    }
    if (carrier.file.held() || carrier.file.status().same_file(status)) {
      carrier.sighted = true;
      rename(carrier, name, now);
      return nullptr;
    }
    drop(carrier, Fate::unknown);  // Its inode has been reused.
  }
  Carrier& carrier =
      files_.emplace(inode, Carrier{.file = LogFile(name, status, now), .sighted = true})
          .first->second;
  carrier.file.hold();
  return &carrier;
}

void FileSet::rename(Carrier& carrier, const Name& name, Instant now) {
  const LogFile& file = carrier.file;
  if (file.listed() && file.name() == name && !file.misplaced()) {
    return;
  }
  const bool changes_family = file.name().family != name.family;
  if (changes_family) {
    leave_family(carrier);
  }
  carrier.file.rename(name, now);
  if (changes_family) {
    join_family(carrier);
  }
  unsettle(name.family);
}

void FileSet::lose_sight(Carrier& carrier, const Listing& listing, Instant now) {
  const std::string& path = carrier.file.name().path;
  if (const auto spot = listing.blind_spot_over(path); spot && !is_absence(*spot)) {
    return;
  }
  const auto status = status_of(path);
  const bool deselected = status && status->same_file(carrier.file.status());
  unsettle(carrier.file.name().family);
  if (deselected || !carrier.file.held()) {
    drop(carrier, Fate::unknown);
  } else {
    carrier.file.unlist(now);
  }
}

void FileSet::join_family(Carrier& carrier) {
  std::vector<Carrier*>& family = families_[carrier.file.name().family];
  const auto newer = [&](const Carrier* other) {
    return other->file.listed() && older(carrier.file, other->file);
  };
  family.insert(std::ranges::find_if(family, newer), &carrier);
  unsettle(carrier.file.name().family);
}

void FileSet::leave_family(Carrier& carrier) {
  const auto family = families_.find(carrier.file.name().family);
  unsettle(family->first);
  std::erase(family->second, &carrier);
  if (family->second.empty()) {
    families_.erase(family);
  }
}

LogFile::Change FileSet::refresh(Carrier& carrier, Instant now) {
  LogFile& file = carrier.file;
  const bool was_watched = file.watch() != nullptr;
  const bool had_bytes = file.length() > 0;
  const bool was_deleted = file.status().deleted;
  const FileTime last_written = file.status().modified;
  const LogFile::Change change = file.refresh(now, *watcher_);
  if (file.status().size == 0) {
    carrier.emptied = file.status().modified;
  } else if (change == LogFile::Change::renewed && had_bytes) {
    carrier.emptied = last_written;
  }
  if (!was_watched && file.watch()) {
    watched_[*file.watch()] = &carrier;
  }
  needs_listing_ |= file.misplaced() || (file.listed() && file.status().deleted);
  if (change == LogFile::Change::renewed) {
    const bool shrank =
        carrier.generation != nullptr && file.status().size < carrier.generation->entry.seen.length;
    carrier.ignored = had_bytes ? 0 : carrier.ignored;
    disown(carrier, shrank ? Fate::truncated : Fate::unknown);
  } else if (change == LogFile::Change::grew || file.status().deleted != was_deleted) {
    ledger_->note_change(carrier);
  }
  if (file.misplaced() || (carrier.generation == nullptr && file.length() > 0)) {
    unsettle(file.name().family);
  }
  return change;
}

void FileSet::refresh_written(int watch, Instant now) {
  if (const auto found = watched_.find(watch); found != watched_.end()) {
    found->second->file.suspect();
    refresh(*found->second, now);
  }
}

void FileSet::refresh_all(Depth depth, Instant now, Call& call) {
  rota_.begin_scan(files_.size(), depth);
  for (Carrier& carrier : std::views::values(files_)) {
    const LogFile& file = carrier.file;
    const bool covered = file.watch() || (file.compressed() && !file.needs_survey());
    if (rota_.next_is_due() || !covered || !file.listed() || !file.examined()) {
      refresh(carrier, now);
      call.moved("looking at files");
    }
    if (file.needs_survey()) {
      unsettle(file.name().family);
    }
  }
}

void FileSet::disown(Carrier& carrier, Fate fate) {
  ledger_->detach(carrier, fate);
  unsettle(carrier.file.name().family);
}

void FileSet::drop(Carrier& carrier, Fate fate) {
  const LogFile& file = carrier.file;
  ledger_->detach(carrier, fate);
  leave_family(carrier);
  if (file.watch()) {
    watched_.erase(*file.watch());
  }
  files_.erase(Inode(file.status().device, file.status().id.inode));
}

}  // namespace sinkd::file
