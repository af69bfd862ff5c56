#include "connectors/directory/workroom.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "connectors/directory/errors.hpp"
#include "connectors/directory/names.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {
namespace {

constexpr auto prefix_of_workrooms = "writer-";

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// Makes the folder and its missing parents, so that a power cut keeps them.
Result<> make_durable_folder(const Path& folder) {
  if (!is_missing(folder)) {
    return require_writable(folder);
  }
  if (Result<> above = make_durable_folder(folder.parent_path()); !above) {
    return above;
  }
  if (Result<> made = make_folder(folder); !made) {
    return made;
  }
  return sync_folder(folder.parent_path());
}

}  // namespace

Workroom::Workroom(const Path& home)
    : token_(new_token()), path_(home / (prefix_of_workrooms + token_)) {}

Path Workroom::home(const Path& root, std::string_view progress_key) {
  return root / ".sinkd" / safe_name(progress_key);
}

Result<std::optional<Path>> Workroom::find(const Path& home) {
  auto names = names_in(home);
  if (!names) {
    return fail(names.error());
  }
  std::erase_if(*names, [](const std::string& it) { return !it.starts_with(prefix_of_workrooms); });
  if (names->size() > 1) {
    return fail(
        lasting_error(fmt::format("'{}' holds more than one copy of the job's progress",
                                  printable(home.native())),
                      {"A backup was restored over it: remove the older `writer-` folder"}));
  }
  return names->empty() ? std::nullopt : std::optional(home / names->front());
}

Result<Workroom> Workroom::take(const Path& home, Call& call) {
  Workroom room(home);
  while (true) {
    const auto former = find(home);
    if (!former) {
      return fail(former.error());
    }
    const Result<> taken = *former ? move(**former, room.path_) : room.create();
    if (taken) {
      const Result<> durable = sync_folder(home);
      return durable ? Result<Workroom>(room) : fail(durable.error());
    }
    const bool rival_was_quicker = find(home).value_or(*former) != *former;
    if (!rival_was_quicker || call.over()) {
      return fail(taken.error());
    }
  }
}

/// Of two that race, one fails: a rename cannot replace a folder that is not empty.
Result<> Workroom::create() const {
  const Path home = path_.parent_path();
  const Result<> made = make_durable_folder(aside() / path_.filename());
  if (Result<> placed = made ? move(aside(), home) : made; !placed) {
    std::ignore = remove_folder(aside());
    return placed;
  }
  return sync_folder(home.parent_path());
}

Path Workroom::aside() const {
  return path_.parent_path().replace_filename('.' + token_);
}

std::string Workroom::new_name(std::string_view prefix) {
  return fmt::format("{}{}-{}", prefix, token_, ++names_given_);
}

Result<> Workroom::require_ours() const {
  if (!is_missing(path_)) {
    return {};
  }
  const Path home = path_.parent_path();
  if (is_missing(home)) {
    return fail(passing_error(fmt::format("the folder with the job's progress, '{}', is gone",
                                          printable(home.native()))));
  }
  return fail(passing_error(
      fmt::format("fenced by another writer, which has taken over '{}'", printable(home.native())),
      {"Look for a second daemon with the same job name and `directory`"}));
}

Result<> Workroom::destroy() const {
  const Path home = path_.parent_path();
  if (Result<> moved = move(home, aside()); !moved) {
    return moved;
  }
  if (Result<> durable = sync_folder(home.parent_path()); !durable) {
    return durable;
  }
  if (Result<> removed = remove_folder(aside()); !removed) {
    return removed;
  }
  // `.sinkd` goes too, unless another job is in it.
  std::ignore = remove_file(home.parent_path());
  return {};
}

}  // namespace sinkd::directory
