#include "connectors/file/tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "connectors/file/adoption.hpp"
#include "connectors/file/custody.hpp"
#include "connectors/file/grouping.hpp"
#include "connectors/file/walk.hpp"
#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

constexpr Duration shortest_pause(10);
constexpr Duration longest_pause(800);
/// `tend` scans each second. A read scans unprompted only if that has not happened.
constexpr Duration routine_pause = std::chrono::seconds(2);
/// By then, all that was waiting for a file to settle has happened.
constexpr Duration calm_time = 2 * settle_time;
/// Busy folders get at most this share of a core.
constexpr int pause_per_scan_time = 10;

void add_differences(const Listing& one, const Listing& other, std::set<std::string>& families) {
  for (const auto& [path, sighting] : one.files) {
    const auto same = other.files.find(path);
    if (same == other.files.end() || same->second != sighting) {
      families.insert(sighting.name.family);
    }
  }
}

/// Spares decompressing each archive that has been read already.
void vouch_for_archives(const Ledger& ledger, FileSet& files) {
  std::map<FileId, const Entry*> entries;
  for (const Generation* orphan : ledger.select(
           [](const Generation& each) { return each.orphan() && each.entry.packed > 0; })) {
    entries[orphan->entry.file] = &orphan->entry;
  }
  for (Carrier& carrier : std::views::values(files.all())) {
    const auto entry = entries.find(carrier.file.status().id);
    if (entry != entries.end() && carrier.file.needs_survey() &&
        entry->second->packed == carrier.file.status().size) {
      carrier.file.assume(entry->second->seen);
    }
  }
}

}  // namespace

Result<> Tracker::open(const Progress& progress) {
  if (Result<> restored = ledger_.restore(progress); !restored) {
    return restored;
  }
  phase_ = Phase::open;
  files_.unsettle_all();
  return {};
}

void Tracker::close() {
  if (phase_ == Phase::open) {
    phase_ = Phase::closed;
  }
}

void Tracker::poll(Call& call) {
  take_events();
  if (clock_() >= next_scan()) {
    scan(Depth::routine, call);
  }
}

Instant Tracker::next_scan() const {
  const bool prompted = stale_ || names_changed_ || overflowed_ || !files_.unsettled().empty();
  return scanned_ + (prompted ? pause_ : routine_pause);
}

void Tracker::take_events() {
  const Watcher::Events events = watcher_.take_events();
  names_changed_ |= events.names_changed;
  overflowed_ |= events.overflowed;
  const Instant now = clock_();
  for (const int watch : events.written) {
    files_.refresh_written(watch, now);
  }
}

void Tracker::scan(Depth depth, Call& call) {
  const Instant began = clock_();
  take_events();
  depth = std::exchange(overflowed_, false) ? Depth::thorough : depth;
  const Depth folder_depth = std::exchange(names_changed_, false) ? Depth::thorough : depth;
  const bool changed = folders_.refresh(folder_depth, call);
  const bool relist = std::exchange(stale_, false) || changed || files_.needs_listing();
  if (relist) {
    listing_ = look(call);
    files_.apply(listing_, options_->ignore_older, began, call);
  }
  files_.refresh_all(depth, began, call);
  if (stock_is_due(relist || depth == Depth::thorough, began)) {
    release_finished(files_, began);
    // Until there is progress, the files are only held: it may vouch for the archives.
    if (phase_ != Phase::unopened) {
      match(call);
    }
    take_stock();
  }

  scanned_ = clock_();
  const auto cost = std::chrono::ceil<Duration>(scanned_ - began);
  const Duration backed_off = settled_ ? Duration::zero() : pause_ * 2;
  pause_ =
      std::clamp(std::max(cost * pause_per_scan_time, backed_off), shortest_pause, longest_pause);
}

Listing Tracker::look(Call& call) {
  const KnownLog known = [this](const std::string& path) { return !files_.family(path).empty(); };
  return walk(options_->selection, folders_, known, call);
}

void Tracker::match(Call& call) {
  if (!files_.unsettled().empty()) {
    vouch_for_archives(ledger_, files_);
    const std::set<std::string> families = files_.unsettled();
    std::set<std::string> undecided = families_in_flux(call);
    for (const std::string& family : families) {
      if (!undecided.contains(family) && !group_strays(family, files_, ledger_, clock_(), call)) {
        undecided.insert(family);
      }
      call.moved("matching files with the progress");
    }
    adopt_orphans(ledger_, undecided, call);
    for (const std::string& family : families) {
      if (!undecided.contains(family)) {
        files_.settle(family);
      }
    }
  }
  settled_ = files_.unsettled().empty();
}

/// A listing that overlaps a rotation can miss a file. If a second one, made after the files were
/// looked at, says the same of a family, then none of its files was missed.
std::set<std::string> Tracker::families_in_flux(Call& call) {
  std::set<std::string> families;
  if (folders_.refresh(Depth::thorough, call)) {
    const Listing second = look(call);
    add_differences(listing_, second, families);
    add_differences(second, listing_, families);
    stale_ = true;
  }
  for (const std::string& family : families) {
    if (!files_.family(family).empty()) {
      files_.unsettle(family);
    }
  }
  return families;
}

/// Going over every file is what makes many of them costly, so an idle source does it seldom.
bool Tracker::stock_is_due(bool stirred, Instant now) {
  if (ledger_.take_stirred() || stirred || !settled_ || !files_.unsettled().empty()) {
    stirred_ = now;
  }
  return now < stirred_ + calm_time || now >= stocked_ + calm_time;
}

void Tracker::take_stock() {
  const Instant now = clock_();
  stocked_ = now;
  health_.reset();
  share_descriptors(files_);
  // A file that was moved a moment ago may be in the next listing.
  if (!stale_) {
    std::ranges::move(settle_accounts(ledger_, files_, listing_, phase_, now),
                      std::back_inserter(losses_));
  }
  troubles_ = find_troubles(ledger_, files_, listing_, now);
  obstacle_ = troubles_.obstacle();
}

void Tracker::limit_held(Call& call) {
  if (!options_->max_held || held_deleted_bytes(files_) <= *options_->max_held) {
    return;
  }
  match(call);  // A loss is counted by generation, so each file needs its own first.
  if (settled_) {
    give_up_beyond(*options_->max_held, files_);
    take_stock();
  }
}

Health Tracker::report() {
  if (!health_) {
    health_ = measure();
  }
  Health health = *health_;
  health.losses = std::exchange(losses_, {});
  return health;
}

Health Tracker::measure() {
  Health health{.held_deleted_bytes = held_deleted_bytes(files_), .warnings = troubles_.warnings};
  for (const Generation* generation : ledger_.select([](const Generation&) { return true; })) {
    const std::uint64_t length = generation->length();
    health.retained_bytes += length;
    health.lag_bytes += length - std::min(length, generation->delivered());
    if (phase_ == Phase::unopened && generation->fate == Generation::Fate::given_up) {
      health.warnings.push_back(
          fmt::format("a deleted file of {} was given up to stay within max_held",
                      printable(generation->entry.path)));
    }
  }
  for (const Carrier& carrier : std::views::values(files_.all())) {
    if (phase_ == Phase::unopened && carrier.generation == nullptr) {
      health.retained_bytes += carrier.file.status().size;
      health.lag_bytes += carrier.file.status().size - carrier.ignored;
    }
  }
  return health;
}

}  // namespace sinkd::file
