#include "connectors/file/grouping.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace sinkd::file {
namespace {

/// A copy is not made before its original. An archive keeps the time of what it packs.
bool late_enough_to_copy(const LogFile& copy, const LogFile& original) {
  const Status& source = original.status();
  return copy.compressed() ? copy.status().modified >= std::min(source.id.birth, source.modified)
                           : copy.status().id.birth >= source.id.birth;
}

/// A copy may have been given the time of its original, but not its birth.
FileTime finished_at(const LogFile& copy) {
  return std::max(copy.status().id.birth, copy.status().modified);
}

/// A write after the copy was made would have left the original longer.
bool may_be_copy_of(const LogFile& copy, const LogFile& live) {
  return late_enough_to_copy(copy, live) &&
         (copy.length() < live.length() || live.status().modified <= finished_at(copy));
}

/// Both cannot have been copied from a file that only grew in between.
bool truncated_between(const LogFile& older, const LogFile& newer) {
  return older.listed() && newer.listed() && newer.length() > 0 &&
         older.name().rank != newer.name().rank &&
         older.status().modified <= newer.status().modified &&
         (older.length() > newer.length() || !older.content().agrees_with(newer.content()));
}

bool may_be_packed_from(const LogFile& archive, const LogFile& plain) {
  // The writer may have gone on after the archive was made.
  const bool fits = archive.length() == plain.length() ||
                    (archive.length() < plain.length() && late_enough_to_copy(archive, plain));
  const bool in_order = archive.status().id.birth >= plain.status().id.birth ||
                        archive.status().modified == plain.status().modified;
  return fits &&
         (!plain.listed() || !archive.listed() || (in_order && archive.content().distinctive()));
}

/// `newer` may be a copy that has taken the place of `older`, as in a move across file systems.
bool may_replace(const LogFile& newer, const LogFile& older) {
  const bool overlapped = newer.status().id.birth < older.status().changed;
  return older.status().deleted && (overlapped || older.content().distinctive());
}

/// Two generations can start alike, or be alike, so equal bytes make twins only where there is
/// a way for one file to have come from the other.
bool may_be_twins(const LogFile& older, const LogFile& newer) {
  const bool older_is_start = older.length() <= newer.length();
  if (newer.live()) {  // As in copytruncate, before the truncation.
    return older_is_start &&
           (older.listed() ? may_be_copy_of(older, newer) : may_replace(newer, older));
  }
  if (older.listed() && newer.listed() && older.name().rank == newer.name().rank) {
    return true;
  }
  if (older.compressed() != newer.compressed()) {
    return older.compressed() ? may_be_packed_from(older, newer) : may_be_packed_from(newer, older);
  }
  if (older.status().deleted) {
    return newer.listed() && older.length() == newer.length() && may_replace(newer, older);
  }
  if (!older.listed()) {  // As in renamecopy.
    return newer.listed() && newer.length() <= older.length();
  }
  return older.length() < newer.length() && older.content().distinctive();  // A backup.
}

/// One file of each kind is all that rotation makes. Another just like it is another generation.
bool has_the_like(const Generation& generation, const LogFile& stray) {
  return std::ranges::any_of(generation.carriers, [&](const Carrier* carrier) {
    const LogFile& file = carrier->file;
    if (stray.live()) {
      return file.listed() && !file.content().distinctive();
    }
    return stray.compressed() && file.compressed() && file.length() == stray.length();
  });
}

/// A deleted file whose bytes are all in a rotation was rotated, not replaced.
bool lives_on(const Carrier& gone) {
  return gone.file.status().deleted &&
         std::ranges::any_of(gone.generation->carriers, [&](const Carrier* other) {
           return other->file.listed() && other->file.length() >= gone.file.length();
         });
}

/// Whether a stray may continue the generation of an older file, as opposed to starting like it.
bool may_follow(const Carrier& stray, const Carrier& older) {
  const LogFile& file = stray.file;
  if (!older.file.listed()) {
    return file.compressed() || !lives_on(older);
  }
  if (file.live()) {
    return !stray.emptied;
  }
  // A backup does not turn up before its original.
  return file.compressed() != older.file.compressed() || file.name().rank == older.file.name().rank;
}

class Grouping {
 public:
  Grouping(const std::string& family, FileSet& files, Ledger& ledger, Instant now, Call& call)
      : family_(files.family(family)), files_(&files), ledger_(&ledger), now_(now), call_(&call) {}

  bool run() {
    if (!catch_up()) {
      return false;
    }
    for (std::size_t place = 0; place < family_.size(); ++place) {
      if (is_stray(place) && !join_twin(place)) {
        return false;
      }
    }
    return found_generations(false) && found_generations(true);
  }

 private:
  /// Copies first, so that no original is known to be shorter than its copy.
  bool catch_up() {
    for (Carrier* carrier : family_) {
      LogFile& file = carrier->file;
      if (file.compressed() && (!refresh(*carrier) || (file.needs_survey() && file.examined() &&
                                                       !file.survey(now_, *call_)))) {
        return false;
      }
    }
    return std::ranges::all_of(
        family_, [&](Carrier* carrier) { return carrier->file.compressed() || refresh(*carrier); });
  }

  /// A file that has been renewed since the folders were listed may have left a copy there.
  bool refresh(Carrier& carrier) {
    const LogFile& file = carrier.file;
    return files_->refresh(carrier, now_) != LogFile::Change::renewed &&
           (file.examined() || (file.trouble() && !file.newly_refused(now_)));
  }

  [[nodiscard]] bool is_stray(std::size_t place) const {
    return family_[place]->generation == nullptr && family_[place]->file.length() > 0;
  }

  /// Newest first, since a copy is told by the newer file that it was taken from.
  bool found_generations(bool compressed) {
    for (std::size_t place = family_.size(); place-- > 0;) {
      if (!is_stray(place) || family_[place]->file.compressed() != compressed) {
        continue;
      }
      if (!join_twin(place)) {
        return false;
      }
      if (is_stray(place)) {
        ledger_->found(*family_[place], successor_of(place), now_);
      }
    }
    return true;
  }

  /// The generation of the next newer file, leaving out those that an older file carries too.
  [[nodiscard]] const Generation* successor_of(std::size_t place) const {
    for (const Carrier* newer : family_.subspan(place + 1)) {
      const Generation* generation = newer->generation;
      if (generation != nullptr && generation->entry.path == newer->file.name().family &&
          std::ranges::count(family_.first(place), generation, &Carrier::generation) == 0) {
        return generation;
      }
    }
    return nullptr;
  }

  /// Returns false if it cannot be told whether there is a twin.
  bool join_twin(std::size_t place) {
    Carrier& stray = *family_[place];
    for (Carrier* other : candidates(place)) {
      const bool stray_is_shorter = stray.file.length() <= other->file.length();
      const auto alike = stray_is_shorter ? other->file.holds(stray.file.content(), *call_)
                                          : stray.file.holds(other->file.content(), *call_);
      if (!alike) {
        return false;
      }
      if (*alike) {
        ledger_->attach(stray, *other->generation);
        break;
      }
    }
    return true;
  }

  /// The orphan whose entry says that it was rotated into this file.
  [[nodiscard]] const Generation* claimant(const LogFile& file) const {
    if (const Lineage* lineage = ledger_->find(file.name().family)) {
      for (const auto& each : lineage->generations) {
        if (each->orphan() && each->entry.rotated && each->entry.file == file.status().id &&
            each->entry.seen.agrees_with(file.content())) {
          return each.get();
        }
      }
    }
    return nullptr;
  }

  /// The live file has been truncated since the rotation at `place` was copied from it.
  [[nodiscard]] bool predates(std::size_t place, const Carrier& live) const {
    const LogFile& copy = family_[place]->file;
    const auto ends_it = [&](const Carrier* newer) {
      return !newer->file.live() && truncated_between(copy, newer->file);
    };
    if (finished_at(copy) < live.emptied ||
        std::ranges::any_of(family_.subspan(place + 1), ends_it)) {
      return true;
    }
    // Where truncation is the habit, it follows so small a copy before the next write does.
    const auto shows_habit = [&](const Carrier* older) {
      return late_enough_to_copy(older->file, live.file) && truncated_between(older->file, copy);
    };
    const bool followed = live.generation != nullptr && live.generation->begun();
    return !followed && !copy.content().distinctive() &&
           live.file.status().modified > finished_at(copy) &&
           std::ranges::any_of(family_.first(place), shows_habit);
  }

  /// `may_be_twins`, in the light of the progress and of the rest of the family.
  [[nodiscard]] bool may_pair(std::size_t older_place, const Carrier& newer) const {
    const LogFile& older = family_[older_place]->file;
    if (!may_be_twins(older, newer.file)) {
      return false;
    }
    if (!older.listed()) {
      return true;
    }
    if (newer.file.live()) {
      return claimant(older) == nullptr && !predates(older_place, newer);
    }
    return claimant(older) == nullptr || claimant(newer.file) == nullptr;
  }

  /// The likeliest first: one of the stray's own length, then the live file, then the oldest.
  std::vector<Carrier*> candidates(std::size_t place) {
    const LogFile& stray = family_[place]->file;
    const auto open_to_it = [&](const Carrier& other) {
      return other.generation != nullptr && other.file.content().agrees_with(stray.content()) &&
             !has_the_like(*other.generation, stray);
    };
    std::vector<Carrier*> found;
    for (std::size_t at = 0; at < family_.size(); ++at) {
      const Carrier& other = *family_[at];
      if (open_to_it(other) &&
          (at < place ? may_follow(*family_[place], other) && may_pair(at, *family_[place])
                      : may_pair(place, other))) {
        found.push_back(family_[at]);
      }
    }
    if (stray.name().guessed && stray.content().distinctive()) {
      for (Carrier& other : std::views::values(files_->all())) {
        if (open_to_it(other) && other.file.name().family != stray.name().family) {
          files_->refresh(other, now_);
          if (other.generation != nullptr && may_be_twins(stray, other.file)) {
            found.push_back(&other);
          }
        }
      }
    }
    std::ranges::sort(found, {}, [&](const Carrier* other) {
      return std::tuple(other->file.length() != stray.length(), !other->file.live(),
                        std::ranges::find(family_, other) - family_.begin());
    });
    return found;
  }

  std::span<Carrier* const> family_;
  FileSet* files_;
  Ledger* ledger_;
  Instant now_;
  Call* call_;
};

}  // namespace

bool group_strays(const std::string& family, FileSet& files, Ledger& ledger, Instant now,
                  Call& call) {
  return Grouping(family, files, ledger, now, call).run();
}

}  // namespace sinkd::file
