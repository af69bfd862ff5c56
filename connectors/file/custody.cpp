#include "connectors/file/custody.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/file/options.hpp"

namespace sinkd::file {
namespace {

using Fate = Generation::Fate;

/// Holding a file that was only moved away costs no disk, so its writer gets longer.
constexpr Duration moved_file_patience = std::chrono::minutes(5);

bool delivered(const Carrier& carrier) {
  const LogFile& file = carrier.file;
  if (carrier.generation == nullptr) {
    return file.length() == 0 && (!file.needs_survey() || file.trouble());
  }
  return carrier.generation->delivered() >= file.length();
}

bool needed(const Carrier& carrier) {
  const auto stands_in = [&](const Carrier* other) {
    return other->file.listed() && other->file.length() >= carrier.file.length();
  };
  return !delivered(carrier) && (carrier.generation == nullptr ||
                                 std::ranges::none_of(carrier.generation->carriers, stands_in));
}

std::vector<Carrier*> unlisted(FileSet& files) {
  std::vector<Carrier*> found;
  for (Carrier& carrier : std::views::values(files.all())) {
    if (!carrier.file.listed()) {
      found.push_back(&carrier);
    }
  }
  return found;
}

}  // namespace

void release_finished(FileSet& files, Instant now) {
  for (Carrier* carrier : unlisted(files)) {
    const LogFile& file = carrier->file;
    const bool deleted = file.status().deleted;
    const bool quiet = now - file.quiet_since() >= (deleted ? settle_time : moved_file_patience);
    if (!file.held() || (quiet && !needed(*carrier))) {
      files.drop(*carrier, deleted ? Fate::deleted : Fate::unknown);
    }
  }
}

void share_descriptors(FileSet& files) {
  std::vector<LogFile*> wanting;
  for (Carrier& carrier : std::views::values(files.all())) {
    if (!carrier.file.held() && carrier.file.examined() && !delivered(carrier)) {
      wanting.push_back(&carrier.file);
    }
  }
  if (wanting.empty()) {
    return;
  }
  for (Carrier& carrier : std::views::values(files.all())) {
    if (carrier.file.listed() && delivered(carrier)) {
      carrier.file.let_go();
    }
  }
  for (LogFile* file : wanting) {
    if (!file->hold()) {
      break;
    }
  }
}

std::uint64_t held_deleted_bytes(FileSet& files) {
  std::uint64_t bytes = 0;
  for (const Carrier* carrier : unlisted(files)) {
    bytes += carrier->file.status().deleted ? carrier->file.status().size : 0;
  }
  return bytes;
}

void give_up_beyond(std::uint64_t limit, FileSet& files) {
  std::vector<Carrier*> deleted = unlisted(files);
  std::erase_if(deleted, [](const Carrier* carrier) { return !carrier->file.status().deleted; });
  std::ranges::sort(deleted, {}, [](const Carrier* carrier) {
    const Status& status = carrier->file.status();
    return std::tuple(needed(*carrier), status.modified, status.changed, status.id.birth);
  });
  std::uint64_t held = held_deleted_bytes(files);
  for (Carrier* carrier : deleted) {
    if (held <= limit) {
      break;
    }
    held -= carrier->file.status().size;
    files.drop(*carrier, needed(*carrier) ? Fate::given_up : Fate::deleted);
  }
}

}  // namespace sinkd::file
