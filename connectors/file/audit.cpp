#include "connectors/file/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "connectors/file/options.hpp"
#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

using Fate = Generation::Fate;

/// How long the entry of a log that vanished unseen is kept: its disk may only be unmounted,
/// or the file may be moved back.
constexpr Duration linger_time = std::chrono::days(1);
/// A restart begins that time anew, so the displaced entries of one log are limited in number too.
constexpr std::ptrdiff_t most_displaced = 8;

/// The daemon did not see it to its end, so an archive that cannot be read may have more of it.
bool unfinished(const Generation& generation) {
  return generation.orphan() && generation.fate != Fate::given_up && !generation.missing_since &&
         !generation.entry.displaced &&
         (generation.entry.extent > generation.delivered() ||
          (!generation.entry.rotated && generation.fate == Fate::unknown));
}

/// A rotation that is only read if an unfinished generation may be in it.
bool is_passed_over(const Carrier& carrier) {
  const LogFile& file = carrier.file;
  const bool too_old = carrier.ignored > 0 && carrier.ignored == file.status().size;
  return is_foreign_archive(file.encoding()) ||
         (too_old && !file.live() && carrier.generation == nullptr && file.trouble());
}

std::string_view reason_for(const Generation& generation) {
  if (generation.fate == Fate::given_up) {
    return "the deleted file was given up to stay within max_held";
  }
  return generation.orphan() ? "the file was deleted or truncated before it was delivered"
                             : "the file was truncated, and its rotated copy ends earlier";
}

class Accounts {
 public:
  Accounts(Ledger& ledger, FileSet& files, const Listing& listing, Phase phase, Instant now)
      : ledger_(&ledger), files_(&files), listing_(&listing), phase_(phase), now_(now) {}

  std::vector<Loss> settle() && {
    for (Generation* generation : ledger_->select([](const Generation&) { return true; })) {
      if (generation->orphan()) {
        settle_orphan(*generation);
        continue;
      }
      ledger_->save_if_moved(*generation);
      const bool cut_short = generation->entry.extent > generation->length() &&
                             now_ - generation->file().quiet_since() >= settle_time;
      if (cut_short && outcome_known(*generation) && !may_be_hidden(*generation)) {
        write_off(*generation);
      }
    }
    return std::move(losses_);
  }

 private:
  void settle_orphan(Generation& orphan) {
    const bool seen_to_go = orphan.fate == Fate::deleted || orphan.fate == Fate::given_up;
    if (!outcome_known(orphan) || (!seen_to_go && may_be_hidden(orphan))) {
      return;
    }
    write_off(orphan);
    orphan.end_unseen |= orphan.fate == Fate::unknown && unfinished(orphan);
    orphan.missing_since = orphan.missing_since.value_or(now_);
    const bool log_goes_on = !files_->family(orphan.entry.path).empty();
    if (seen_to_go || !orphan.begun() || now_ - *orphan.missing_since >= linger_time ||
        (log_goes_on && (orphan.fate == Fate::truncated || crowded_out(orphan)))) {
      ledger_->forget(orphan);
    } else if (log_goes_on && !orphan.entry.displaced) {
      ledger_->displace(orphan, may_come_back(orphan) ? orphan.entry.file : FileId());
    }
  }

  /// Not if its file is here with other bytes, or could not be told from one that reuses its inode.
  [[nodiscard]] bool may_come_back(const Generation& orphan) const {
    const auto is_its_file = [&](const Carrier* carrier) {
      return carrier->file.status().id == orphan.entry.file;
    };
    return orphan.entry.file.birth != FileTime() &&
           std::ranges::none_of(files_->family(orphan.entry.path), is_its_file);
  }

  [[nodiscard]] bool crowded_out(const Generation& orphan) const {
    const auto displaced_later = [&](const auto& other) {
      return other->entry.displaced && other->entry.serial > orphan.entry.serial;
    };
    return std::ranges::count_if(ledger_->find(orphan.entry.path)->generations, displaced_later) >=
           most_displaced;
  }

  /// Rows on their way may yet be committed, and so may those of an attempt that has failed.
  [[nodiscard]] bool outcome_known(const Generation& generation) const {
    if (phase_ == Phase::open) {
      return generation.committed == generation.entry.position.offset;
    }
    return phase_ == Phase::closed &&
           (generation.fate == Fate::given_up || generation.delivered() >= generation.entry.extent);
  }

  /// Its bytes may be in a file that is not yet matched, cannot be read or is not selected.
  [[nodiscard]] bool may_be_hidden(const Generation& generation) const {
    const std::string& path = generation.entry.path;
    if (undecided_ || listing_->blind_spot_over(path)) {
      return true;
    }
    const auto family = files_->family(path);
    if (family.empty()) {
      return generation.orphan() && status_of(path).has_value();
    }
    return std::ranges::any_of(family, [&](const Carrier* carrier) {
      const LogFile& file = carrier->file;
      return is_passed_over(*carrier) ? unfinished(generation)
                                      : file.needs_survey() || file.trouble();
    });
  }

  void write_off(Generation& generation) {
    Entry& entry = generation.entry;
    const std::uint64_t from = std::max(generation.delivered(), generation.length());
    if (entry.extent <= from) {
      return;
    }
    if (generation.id.empty()) {
      ledger_->christen(generation, generation.known.tail);
    }
    losses_.push_back(
        {.id = fmt::format("{}@{}", generation.id, from),
         .position = fmt::format("{}, bytes {} to {}", printable(entry.path), from, entry.extent),
         .reason = std::string(reason_for(generation)),
         .bytes = entry.extent - from});
    entry.extent = from;
    generation.known = generation.orphan() ? Fingerprint() : generation.file().content();
    if (generation.begun()) {
      ledger_->save(generation);
    }
  }

  Ledger* ledger_;
  FileSet* files_;
  const Listing* listing_;
  Phase phase_;
  Instant now_;
  /// An orphan's file may turn up in any family.
  bool undecided_ = !files_->unsettled().empty();
  std::vector<Loss> losses_;
};

/// Nothing that is known to be wanted depends on this file.
bool dispensable(const Carrier& carrier, Ledger& ledger) {
  const LogFile& file = carrier.file;
  if (carrier.generation != nullptr) {
    return &carrier.generation->file() != &file;
  }
  if (!is_passed_over(carrier) || file.live()) {
    return !file.listed();
  }
  const Lineage* lineage = ledger.find(file.name().family);
  return lineage == nullptr ||
         std::ranges::none_of(lineage->generations,
                              [](const auto& generation) { return unfinished(*generation); });
}

/// One warning for all: a whole folder of logs may have gone.
void warn_of_missing(const Ledger& ledger, std::vector<std::string>& warnings) {
  const std::vector<Generation*> missing = ledger.select(&Generation::end_unseen);
  if (missing.empty()) {
    return;
  }
  const Entry& first = missing.front()->entry;
  warnings.push_back(
      fmt::format("the file that was {} is not found{}: any lines after offset {} were not sent; "
                  "set `rotated` if it was moved",
                  printable(first.path),
                  missing.size() > 1 ? fmt::format(" (and {} more)", missing.size() - 1) : "",
                  first.position.offset));
}

}  // namespace

std::vector<Loss> settle_accounts(Ledger& ledger, FileSet& files, const Listing& listing,
                                  Phase phase, Instant now) {
  return Accounts(ledger, files, listing, phase, now).settle();
}

std::optional<Error> Troubles::obstacle() const {
  if (obstacles.empty()) {
    return std::nullopt;
  }
  Error first = std::ranges::min(obstacles, {}, &Error::cause);
  if (obstacles.size() > 1) {
    first.cause += fmt::format(" (and {} more)", obstacles.size() - 1);
  }
  return first;
}

Troubles find_troubles(Ledger& ledger, FileSet& files, const Listing& listing, Instant now) {
  Troubles troubles{.warnings = listing.warnings};
  const auto add_obstacle = [&](const std::string& path, Error error) {
    std::ranges::move(sandbox().ways_to_read(path), std::back_inserter(error.hints));
    troubles.obstacles.push_back(std::move(error));
  };
  for (const auto& [path, error] : listing.blind_spots) {
    if (!is_absence(error)) {
      add_obstacle(path, cannot_read(path, error));
    }
  }
  std::map<std::string, std::string> dispensed;  // One for each log: it may have many archives.
  for (const Carrier& carrier : std::views::values(files.all())) {
    std::optional<Error> trouble = carrier.file.trouble();
    if (!trouble || carrier.file.newly_refused(now)) {
      continue;
    }
    if (dispensable(carrier, ledger)) {
      dispensed.emplace(carrier.file.name().family, std::move(trouble->cause));
    } else {
      add_obstacle(carrier.file.name().path, std::move(*trouble));
    }
  }
  std::ranges::move(std::views::values(dispensed), std::back_inserter(troubles.warnings));
  warn_of_missing(ledger, troubles.warnings);
  return troubles;
}

}  // namespace sinkd::file
