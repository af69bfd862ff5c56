#include "connectors/file/finish_line.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

Error lost(const std::string& path) {
  return {.system = "file",
          .cause = fmt::format("{} was truncated or removed before it was read to its end",
                               printable(path)),
          .hints = {"If it was moved, put it back or add its new name to `rotated`.",
                    "To load what is there now, start again with `--fresh`."},
          .recovery = Recovery::needs_operator};
}

}  // namespace

Result<bool> FinishLine::crossed(Tracker& tracker, Instant now) {
  if (!awaited_ && tracker.settled() && !tracker.obstacle()) {
    draw(tracker.ledger(), now);
  }
  if (!awaited_) {
    return false;
  }
  std::erase_if(*awaited_, [](const Awaited& it) {
    const auto generation = it.generation.lock();
    return generation && generation->read_to_its_end();
  });
  // A file that has just been truncated may have left a copy.
  const bool all_known = tracker.files().unsettled().empty() && !tracker.obstacle();
  for (const Awaited& it : *awaited_) {
    const auto generation = it.generation.lock();
    if (all_known && (!generation || generation->length() < generation->end.offset)) {
      return fail(lost(it.path));
    }
  }
  return awaited_->empty();
}

void FinishLine::draw(Ledger& ledger, Instant now) {
  awaited_.emplace();
  for (const auto& [path, lineage] : ledger.lineages()) {
    for (const auto& generation : lineage.generations) {
      const bool missing = generation->orphan() && generation->begun();
      generation->end = {.offset = missing ? generation->entry.extent : generation->length(),
                         .noted = now};
      awaited_->push_back({.generation = generation, .path = path});
    }
    ledger.agenda().add(path);
  }
}

}  // namespace sinkd::file
