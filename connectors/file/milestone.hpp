#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/file/tracker.hpp"

namespace sinkd::file {

/// The ends of all files at one time, and whether reading has got past them.
class Milestone {
 public:
  /// The ends are noted at the first call that finds every file matched.
  bool passed(Tracker& tracker) {
    if (!ends_ && tracker.settled() && !tracker.obstacle()) {
      note_ends(tracker.ledger());
    }
    while (ends_ && !ends_->empty() && reached(ends_->back(), tracker)) {
      ends_->pop_back();
    }
    return ends_ && ends_->empty();
  }

 private:
  struct End {
    std::weak_ptr<const Generation> generation;
    std::uint64_t offset = 0;
  };

  void note_ends(const Ledger& ledger) {
    ends_.emplace();
    for (const auto& [path, lineage] : ledger.lineages()) {
      for (const auto& generation : lineage.generations) {
        if (generation->entry.position.offset < generation->length()) {
          ends_->push_back({.generation = generation, .offset = generation->length()});
        }
      }
    }
  }

  static bool reached(const End& end, Tracker& tracker) {
    const auto generation = end.generation.lock();
    if (!generation) {
      return true;
    }
    const std::uint64_t read = std::max(generation->entry.position.offset, generation->exhausted);
    // A file that has just been truncated may have left a copy.
    return read >= end.offset ||
           (read >= generation->length() && tracker.files().unsettled().empty());
  }

  std::optional<std::vector<End>> ends_;
};

}  // namespace sinkd::file
