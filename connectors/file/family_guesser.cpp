#include "connectors/file/family_guesser.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd::file {
namespace {

/// How much of their start and their end two folders' paths share.
std::ptrdiff_t closeness(std::string_view one, std::string_view other) {
  const auto shared = [](auto first, auto second) {
    return std::ranges::mismatch(first, second).in1 - first.begin();
  };
  return shared(one, other) + shared(std::views::reverse(one), std::views::reverse(other));
}

}  // namespace

FamilyGuesser::FamilyGuesser(const Listing& listing, const std::vector<Glob>& globs) {
  for (const Sighting& sighting : std::views::values(listing.files)) {
    add(sighting.name.family);
  }
  for (const Glob& glob : globs) {
    if (!has_wildcard(glob.parts.front())) {
      add(glob.root + glob.parts.front());
    }
  }
}

void FamilyGuesser::add(const std::string& log) {
  const std::string_view name = name_of(log);
  logs_[std::string(name.substr(0, name.rfind('.')))].insert(log);
  logs_[std::string(name)].insert(log);
  logs_[""].insert(log);
}

const std::set<std::string>& FamilyGuesser::candidates(std::string_view name) const {
  while (!logs_.contains(name)) {
    name.remove_suffix(1);
  }
  return logs_.find(name)->second;
}

Name FamilyGuesser::name(const std::string& path) const {
  const std::set<std::string>& logs = candidates(name_of(path));
  if (logs.empty()) {
    return {.path = path, .family = path};
  }
  const std::string& family = *std::ranges::max_element(
      logs, {}, [&](const std::string& log) { return closeness(folder_of(log), folder_of(path)); });
  const std::vector<Rotation> readings = rotations_of(name_of(path));
  const auto usual = std::ranges::find(readings, name_of(family), &Rotation::stem);
  return {.path = path,
          .family = family,
          .rank = usual != readings.end() ? usual->rank : rank_of(name_of(path)),
          .guessed = true};
}

}  // namespace sinkd::file
