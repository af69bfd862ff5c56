#include "connectors/file/grouping.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd::file {
namespace {

/// A copy is not made before its original. An archive keeps the time of what it packs.
bool late_enough_to_copy(const LogFile& copy, const LogFile& original) {
  const Status& source = original.status();
  return copy.compressed() ? copy.status().modified >= std::min(source.id.birth, source.modified)
                           : copy.status().id.birth >= source.id.birth;
}

bool may_be_packed_from(const LogFile& archive, const LogFile& plain) {
  // The writer may have gone on after the archive was made.
  const bool fits = archive.length() == plain.length() ||
                    (archive.length() < plain.length() && late_enough_to_copy(archive, plain));
  return fits && (!plain.listed() || !archive.listed() || archive.content().distinctive());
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
           (older.listed() ? late_enough_to_copy(older, newer) : may_replace(newer, older));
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

  /// The likeliest first: one of the stray's own length, then the live file.
  std::vector<Carrier*> candidates(std::size_t place) {
    const LogFile& stray = family_[place]->file;
    const auto open_to_it = [&](const Carrier& other) {
      return other.generation != nullptr && other.file.content().agrees_with(stray.content()) &&
             !has_the_like(*other.generation, stray);
    };
    std::vector<Carrier*> found;
    for (std::size_t at = 0; at < family_.size(); ++at) {
      const LogFile& other = family_[at]->file;
      if (open_to_it(*family_[at]) &&
          (at < place ? may_be_twins(other, stray) : may_be_twins(stray, other))) {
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
    std::ranges::stable_sort(found, {}, [&](const Carrier* other) {
      return std::pair(other->file.length() != stray.length(), !other->file.live());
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
