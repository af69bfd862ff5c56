#include "connectors/directory/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <vector>

#include "connectors/directory/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {
namespace {

constexpr auto progress_prefix = "progress/";
constexpr auto publish_prefix = "publish/";
constexpr auto remove_prefix = "remove/";
constexpr auto stamp_key = "stamp";
// These follow a table's prefix.
constexpr auto filled_key = "filled";
constexpr auto replaces_key = "replaces";
constexpr auto held_prefix = "held/";

/// The prefixes of the tables that have entries.
std::set<std::string> tables_in(const Progress& entries) {
  constexpr std::string_view start = "table/";
  std::set<std::string> tables;
  for (auto it = entries.lower_bound(start); it != entries.end() && it->first.starts_with(start);
       ++it) {
    tables.insert(it->first.substr(0, it->first.find('/', start.size()) + 1));
  }
  return tables;
}

Result<> sync_folders(const Path& root, const std::set<Path>& folders, Call& call) {
  for (const Path& folder : folders) {
    if (Result<> durable = sync_folder(root / folder); !durable) {
      return durable;
    }
    call.moved("publishing files");
  }
  return {};
}

}  // namespace

Progress Manifest::progress_in(const Journal& journal) {
  return section(journal.entries(), progress_prefix);
}

void Manifest::record(const Delta& delta) {
  for (const auto& [key, value] : delta) {
    journal_.put(progress_prefix + key, value);
  }
}

void Manifest::keep_only(const Progress& defined) {
  for (const std::string& table : tables_in(journal_.entries())) {
    const auto next = defined.lower_bound(table);
    if (next == defined.end() || !next->first.starts_with(table)) {
      journal_.erase_section(table);
    }
  }
}

Result<std::vector<std::string>> Manifest::own_files_in(const Path& folder) const {
  auto names = names_in(root_ / folder);
  if (names) {
    std::erase_if(*names, [&](const std::string& name) { return !is_file_of(job_, name); });
  }
  return names;
}

Result<> Manifest::plan_replacement(const Table& table, const Path& folder) {
  const auto earlier = own_files_in(folder);
  if (earlier && !earlier->empty()) {
    journal_.put(table_prefix(table.full_name()) + replaces_key, folder);
  }
  return earlier ? Result<>() : fail(earlier.error());
}

Result<> Manifest::replace() {
  for (const std::string& table : tables_in(journal_.entries())) {
    const auto folder = journal_.entries().find(table + replaces_key);
    if (folder == journal_.entries().end()) {
      continue;
    }
    if (Result<> replaced = replace(table, folder->second); !replaced) {
      return replaced;
    }
  }
  return {};
}

Result<> Manifest::replace(const std::string& table, const Path& folder) {
  const auto earlier = own_files_in(folder);
  if (!earlier) {
    return fail(earlier.error());
  }
  for (const std::string& name : *earlier) {
    journal_.put(remove_prefix + (folder / name).native(), "replaced");
  }
  for (const auto& [staged, target] : section(journal_.entries(), table + held_prefix)) {
    if (is_missing(room_.path() / staged)) {
      return fail(lasting_error(
          fmt::format("the file that was to become '{}' has been removed from '{}'",
                      printable((root_ / target).native()),
                      printable(room_.path().parent_path().native())),
          {"Start over with `sinkd reset` or `--fresh`, and keep clean-up jobs out of `.sinkd`"}));
    }
    journal_.put(publish_prefix + staged, target);
  }
  journal_.erase_section(table + held_prefix);
  journal_.put(table + replaces_key, std::nullopt);
  return {};
}

bool Manifest::is_filled(const Table& table) const {
  return journal_.entries().contains(table_prefix(table.full_name()) + filled_key);
}

Stamp Manifest::next_stamp() {
  Stamp::rep last = 0;
  if (const auto entry = journal_.entries().find(stamp_key); entry != journal_.entries().end()) {
    std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), last);
  }
  const Stamp stamp = std::max(stamp_now(), Stamp(Stamp::duration(last + 1)));
  journal_.put(stamp_key, std::to_string(stamp.time_since_epoch().count()));
  return stamp;
}

Result<> Manifest::add(const StagedFile& file, const Path& folder, std::string_view extension) {
  const std::string table = table_prefix(file.table->full_name());
  const bool waits = journal_.entries().contains(table + replaces_key);
  journal_.put((waits ? table + held_prefix : publish_prefix) + file.name,
               folder / file_name(job_, next_stamp(), extension));
  if (!is_filled(*file.table)) {
    journal_.put(table + filled_key, "true");
  }
  // A commit that could not be published would keep the job from opening.
  if (Result<> made = make_folder(root_ / folder); !made) {
    return made;
  }
  if (Result<> writable = require_writable(root_ / folder); !writable) {
    return writable;
  }
  return require_same_file_system(room_.path(), root_ / folder);
}

/// That the staged file is gone shows that it was published, wherever it has been moved since.
Result<> Manifest::publish(const std::string& staged, const Path& target) const {
  const Path source = room_.path() / staged;
  if (is_missing(source)) {
    return room_.require_ours();
  }
  const Result<> made = make_folder(target.parent_path());
  return made ? move(source, target) : made;
}

Result<> Manifest::publish_files(Call& call) const {
  std::map<Path, std::string> in_order;
  for (const auto& [staged, target] : section(journal_.entries(), publish_prefix)) {
    in_order[target] = staged;
  }
  std::set<Path> changed;
  for (const auto& [target, staged] : in_order) {
    if (Result<> published = publish(staged, root_ / target); !published) {
      return published;
    }
    // Any folder on the way may be new.
    for (Path folder = target; !folder.empty();) {
      changed.insert(folder = folder.parent_path());
    }
  }
  return sync_folders(root_, changed, call);
}

Result<> Manifest::remove_replaced_files(Call& call) const {
  std::set<Path> changed;
  for (const auto& [path, reason] : section(journal_.entries(), remove_prefix)) {
    if (Result<> removed = remove_file(root_ / path); !removed) {
      return removed;
    }
    changed.insert(Path(path).parent_path());
    call.moved("removing replaced files");
  }
  return sync_folders(root_, changed, call);
}

Result<> Manifest::carry_out(Call& call) {
  if (Result<> published = publish_files(call); !published) {
    return published;
  }
  if (Result<> removed = remove_replaced_files(call); !removed) {
    return removed;
  }
  journal_.erase_section(publish_prefix);
  journal_.erase_section(remove_prefix);
  return {};
}

Result<> Manifest::sweep() const {
  std::set<std::string> held;
  for (const std::string& table : tables_in(journal_.entries())) {
    for (const auto& [staged, target] : section(journal_.entries(), table + held_prefix)) {
      held.insert(staged);
    }
  }
  return remove_files_if(room_.path(), [&](const std::string& name) {
    return !Journal::is_record(name) && !held.contains(name);
  });
}

}  // namespace sinkd::directory
