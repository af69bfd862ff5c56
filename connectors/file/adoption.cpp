#include "connectors/file/adoption.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace sinkd::file {
namespace {

using Fate = Generation::Fate;

/// What an orphan is recognized by.
const Fingerprint& mark_of(const Generation& orphan) {
  return orphan.begun() ? orphan.entry.seen : orphan.known;
}

/// We may have read lines that copytruncate then destroyed, or that were written to a file after
/// it was compressed. Then the rotated file is the orphan's although it is shorter.
bool is_short_copy(const Generation& unread, const Generation& orphan) {
  const Fingerprint& copy = unread.known;
  return !unread.live() && copy.length < mark_of(orphan).length && !copy.rungs.empty() &&
         copy.agrees_with(mark_of(orphan));
}

/// The orphan's file is still there under a path that is no longer selected.
bool is_deselected(const Generation& orphan, const Lineage& lineage) {
  const auto status = status_of(orphan.entry.path);
  return status && status->id == orphan.entry.file && status->size >= orphan.entry.seen.length &&
         std::ranges::all_of(lineage.generations, &Generation::orphan);
}

/// The orphan's file is still in its place, so its bytes can only have left as a copy.
bool was_truncated(const Generation& orphan) {
  const auto status = status_of(orphan.entry.path);
  return status && status->id == orphan.entry.file;
}

/// Whether a file is plain and live, a number of rungs, and the last of these.
using Shelf = std::tuple<bool, std::size_t, std::uint32_t>;

Shelf shelf_of(bool plain_live, const Fingerprint& bytes, std::size_t rungs) {
  return {plain_live, rungs, rungs == 0 ? 0 : bytes.rungs[rungs - 1]};
}

/// The passes run from the surest evidence to the weakest.
class Adoption {
 public:
  Adoption(Ledger& ledger, std::set<std::string>& undecided, Call& call)
      : ledger_(&ledger),
        undecided_(&undecided),
        call_(&call),
        orphans_(ledger.select([](const Generation& each) { return each.orphan(); })) {
    // Where logs start alike, the orphan that knows the most bytes is the least easily misled.
    std::ranges::sort(orphans_, [](const Generation* one, const Generation* other) {
      return std::pair(mark_of(*other).length, one->entry.serial) <
             std::pair(mark_of(*one).length, other->entry.serial);
    });
  }

  void run() {
    if (orphans_.empty()) {
      return;
    }
    for (Generation* unread : ledger_->select(is_unread)) {
      for (const Carrier* carrier : unread->carriers) {
        by_file_[carrier->file.status().id] = carrier;
      }
    }
    each_orphan(&Adoption::by_inode);
    each_orphan(&Adoption::by_content);
    each_orphan(&Adoption::as_short_copy);
    shelve_unread();
    each_orphan(&Adoption::under_another_name);
    for (Generation* orphan : orphans_) {
      absorb_if_given_up(*orphan);
    }
  }

 private:
  static bool is_unread(const Generation& generation) {
    return !generation.begun() && !generation.orphan();
  }

  void shelve_unread() {
    for (const Generation* unread : ledger_->select(is_unread)) {
      const bool plain_live = unread->live() && !unread->file().compressed();
      for (std::size_t rungs = 0; rungs <= unread->known.rungs.size(); ++rungs) {
        shelves_[shelf_of(plain_live, unread->known, rungs)].push_back(unread->carriers.front());
      }
    }
  }

  void each_orphan(Generation* (Adoption::*find)(const Generation&)) {
    std::erase_if(orphans_, [&](Generation* orphan) {
      Generation* unread = (this->*find)(*orphan);
      if (unread != nullptr) {
        ledger_->merge(*orphan, *unread);
      }
      call_->moved("matching files with the progress");
      return unread != nullptr;
    });
  }

  /// Not for the live file of its own path: after copytruncate an older file may fit as well.
  Generation* by_inode(const Generation& orphan) {
    const auto found = by_file_.find(orphan.entry.file);
    Generation* unread = found == by_file_.end() ? nullptr : found->second->generation;
    if (unread == nullptr || !is_unread(*unread)) {
      return nullptr;
    }
    if (orphan.entry.displaced) {
      return continues(*unread, orphan) ? unread : nullptr;
    }
    if (unread->live() && unread->entry.path == orphan.entry.path && !orphan.missing_since) {
      return nullptr;
    }
    return is_short_copy(*unread, orphan) || continues(*unread, orphan) ? unread : nullptr;
  }

  Generation* by_content(const Generation& orphan) {
    return oldest_relative(orphan, [&](Generation& unread) { return continues(unread, orphan); });
  }

  Generation* as_short_copy(const Generation& orphan) {
    return oldest_relative(orphan, [&](Generation& unread) {
      return !orphan.missing_since && is_short_copy(unread, orphan);
    });
  }

  /// Such as `app.log`, which became `app-2026-09-11.log.gz`.
  Generation* under_another_name(const Generation& orphan) {
    if (!open_to_content(orphan) || is_deselected(orphan, *ledger_->find(orphan.entry.path))) {
      return nullptr;
    }
    if (Generation* rotation = from_shelf(false, orphan)) {
      return rotation;
    }
    // Another log may start alike. But copytruncate may name its copy `app.1.log`.
    const bool copied = mark_of(orphan).distinctive() && was_truncated(orphan);
    return copied ? from_shelf(true, orphan) : nullptr;
  }

  Generation* from_shelf(bool plain_live, const Generation& orphan) {
    const Fingerprint& mark = mark_of(orphan);
    for (const Carrier* carrier : shelves_[shelf_of(plain_live, mark, mark.rungs.size())]) {
      if (is_unread(*carrier->generation) && continues(*carrier->generation, orphan)) {
        return carrier->generation;
      }
    }
    return nullptr;
  }

  /// A file given up before the first `open` left an orphan of its own beside its entry's.
  void absorb_if_given_up(Generation& orphan) {
    if (orphan.begun() || orphan.fate != Fate::given_up) {
      return;
    }
    for (const auto& other : ledger_->find(orphan.entry.path)->generations) {
      if (other->orphan() && other->begun() && !other->entry.displaced &&
          other->known.length == 0 && other->entry.seen.length <= orphan.known.length &&
          other->entry.seen.agrees_with(orphan.known)) {
        other->fate = orphan.fate;
        other->known = orphan.known;
        ledger_->merge(*other, orphan);
        return;
      }
    }
  }

  template <typename Test>
  Generation* oldest_relative(const Generation& orphan, Test test) {
    for (const auto& relative : ledger_->find(orphan.entry.path)->generations) {
      if (is_unread(*relative) && open_to_content(orphan) && test(*relative)) {
        return relative.get();
      }
    }
    return nullptr;
  }

  /// A short text may well be written again, long after its file has gone.
  [[nodiscard]] bool open_to_content(const Generation& orphan) const {
    return !undecided_->contains(orphan.entry.path) && !orphan.entry.displaced &&
           orphan.fate != Fate::given_up && orphan.fate != Fate::deleted &&
           (!orphan.missing_since || mark_of(orphan).distinctive());
  }

  bool continues(Generation& unread, const Generation& orphan) {
    if (orphan.fate == Fate::truncated && unread.live()) {
      return false;
    }
    const auto holds = unread.file().holds(mark_of(orphan), *call_);
    if (!holds) {
      undecided_->insert({orphan.entry.path, unread.entry.path});
    }
    return holds.value_or(false);
  }

  Ledger* ledger_;
  std::set<std::string>* undecided_;
  Call* call_;
  std::vector<Generation*> orphans_;
  std::map<Shelf, std::vector<const Carrier*>> shelves_;
  std::map<FileId, const Carrier*> by_file_;
};

}  // namespace

void adopt_orphans(Ledger& ledger, std::set<std::string>& undecided, Call& call) {
  Adoption(ledger, undecided, call).run();
}

}  // namespace sinkd::file
