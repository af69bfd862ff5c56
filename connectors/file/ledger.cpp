#include "connectors/file/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sinkd::file {
namespace {

auto place_of(Lineage& lineage, const Generation* generation) {
  return std::ranges::find(lineage.generations, generation, &std::shared_ptr<Generation>::get);
}

std::uint64_t bytes_too_old(const Generation& generation) {
  for (const Carrier* carrier : generation.carriers) {
    if (carrier->ignored > 0 && &carrier->file == &generation.file()) {
      return carrier->file.compressed() ? carrier->file.length() : carrier->ignored;
    }
  }
  return 0;
}

/// Returns whether the entry said otherwise.
bool describe_file(Generation& generation) {
  if (generation.orphan()) {
    return false;
  }
  const LogFile& file = generation.file();
  const bool whole_archive = file.compressed() && !file.damaged() && !file.needs_survey() &&
                             file.length() == generation.entry.seen.length;
  const std::tuple now(file.status().id, whole_archive ? file.status().size : 0, !generation.live(),
                       false);
  Entry& entry = generation.entry;
  auto described = std::tie(entry.file, entry.packed, entry.rotated, entry.displaced);
  const bool differs = described != now;
  described = now;
  return differs;
}

}  // namespace

Lineage* Ledger::find(const std::string& path) {
  const auto found = lineages_.find(path);
  return found == lineages_.end() ? nullptr : &found->second;
}

Generation* Ledger::find(const std::string& path, const std::string& id) {
  if (const Lineage* lineage = find(path)) {
    for (const auto& generation : lineage->generations) {
      if (generation->id == id) {
        return generation.get();
      }
    }
  }
  return nullptr;
}

void Ledger::found(Carrier& carrier, const Generation* successor, Instant now) {
  auto generation = std::make_shared<Generation>();
  generation->entry.path = carrier.file.name().family;
  generation->entry.file = carrier.file.status().id;
  generation->found = now;
  attach(carrier, *generation);
  generation->ignored = bytes_too_old(*generation);
  Lineage& lineage = lineages_[generation->entry.path];
  lineage.generations.insert(place_of(lineage, successor), std::move(generation));
}

void Ledger::attach(Carrier& carrier, Generation& generation) {
  carrier.generation = &generation;
  generation.carriers.push_back(&carrier);
  generation.fate = Generation::Fate::unknown;
  generation.missing_since.reset();
  generation.end_unseen = false;
  note_change(carrier);
}

void Ledger::detach(Carrier& carrier, Generation::Fate fate) {
  if (Generation* generation = std::exchange(carrier.generation, nullptr)) {
    std::erase(generation->carriers, &carrier);
    generation->fate = fate;
    agenda_.add(generation->entry.path);
  }
}

void Ledger::note_change(const Carrier& carrier) {
  stirred_ = true;
  if (Generation* generation = carrier.generation) {
    if (carrier.file.length() > generation->known.length) {
      generation->known = carrier.file.content();
    }
    generation->entry.extent = std::max(generation->entry.extent, carrier.file.length());
    agenda_.add(generation->entry.path);
  }
}

void Ledger::merge(Generation& orphan, Generation& unread) {
  for (Carrier* carrier : unread.carriers) {
    attach(*carrier, orphan);
  }
  orphan.entry.extent = std::max(orphan.entry.extent, unread.entry.extent);
  if (unread.entry.path == orphan.entry.path) {
    Lineage& lineage = lineages_.at(orphan.entry.path);
    std::iter_swap(place_of(lineage, &orphan), place_of(lineage, &unread));
  }
  extract(unread);
}

std::shared_ptr<Generation> Ledger::extract(const Generation& generation) {
  const auto lineage = lineages_.find(generation.entry.path);
  const auto place = place_of(lineage->second, &generation);
  std::shared_ptr<Generation> extracted = std::move(*place);
  lineage->second.generations.erase(place);
  if (lineage->second.generations.empty()) {
    lineages_.erase(lineage);
  }
  return extracted;
}

void Ledger::christen(Generation& generation, std::uint64_t salt) {
  Entry& entry = generation.entry;
  entry.serial = 0;
  for (const auto& other : lineages_.at(entry.path).generations) {
    entry.serial = std::max(entry.serial, other->entry.serial);
  }
  const FileId file = generation.orphan() ? entry.file : generation.file().status().id;
  do {
    generation.id = fmt::format(
        "{:016x}", hash_of(fmt::format("{} {} {} {} {}", ++entry.serial, file.inode,
                                       file.birth.time_since_epoch().count(), salt, entry.path)));
  } while (forgotten_.contains(generation.id));
}

void Ledger::save(Generation& generation) {
  describe_file(generation);
  changes_[generation.id] = encode(generation.entry);
}

void Ledger::save_if_moved(Generation& generation) {
  if (describe_file(generation) && generation.begun()) {
    save(generation);
  }
}

void Ledger::displace(Generation& orphan, FileId file) {
  orphan.entry.displaced = true;
  orphan.entry.file = file;
  save(orphan);
}

void Ledger::forget(Generation& orphan) {
  if (orphan.begun()) {
    changes_[orphan.id] = std::nullopt;
    forgotten_.insert(orphan.id);
  }
  extract(orphan);
}

Result<> Ledger::restore(const Progress& progress) {
  std::vector<std::pair<std::string, Entry>> entries;
  for (const auto& [key, value] : progress) {
    if (key == begun_key) {
      if (Result<> known = check_version(key, value); !known) {
        return known;
      }
    } else if (Result<Entry> entry = decode(key, value)) {
      entries.emplace_back(key, std::move(*entry));
    } else {
      return fail(entry.error());
    }
  }
  changes_.clear();
  std::erase_if(forgotten_, [&](const std::string& id) { return !progress.contains(id); });
  for (Generation* generation : select([](const Generation&) { return true; })) {
    generation->entry.seen = {};
    generation->entry.position = {};
    generation->committed = generation->exhausted = 0;
    generation->end = {};
    generation->ignored = std::max(generation->ignored, bytes_too_old(*generation));
    agenda_.add(generation->entry.path);
  }
  // Each goes in at the front of its lineage, so the newest has to go first.
  std::ranges::sort(entries, std::greater(), [](const auto& each) { return each.second.serial; });
  for (auto& [id, entry] : entries) {
    restore(id, std::move(entry));
  }
  return {};
}

void Ledger::restore(const std::string& id, Entry entry) {
  if (forgotten_.contains(id)) {
    changes_[id] = std::nullopt;
    return;
  }
  Generation* generation = find(entry.path, id);
  if (generation == nullptr) {
    auto& generations = lineages_[entry.path].generations;
    generation = generations.insert(generations.begin(), std::make_shared<Generation>())->get();
    generation->id = id;
  }
  entry.extent = std::max(entry.extent, generation->entry.extent);
  generation->committed = entry.position.offset;
  generation->ignored = 0;
  const Entry before = std::exchange(generation->entry, std::move(entry));
  if (before.displaced && !generation->entry.displaced) {
    displace(*generation, before.file);
  }
}

void Ledger::acknowledge(const Delta& delta) {
  stirred_ |= !delta.empty();
  for (const auto& [id, value] : delta) {
    if (!value) {
      forgotten_.erase(id);
    } else if (const Result<Entry> entry = decode(id, *value)) {
      if (Generation* generation = find(entry->path, id)) {
        generation->committed = entry->position.offset;
      }
    }
  }
}

}  // namespace sinkd::file
