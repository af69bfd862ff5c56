#include <algorithm>

#include "config/scalars.hpp"
#include "config/value.hpp"

namespace sinkd::config {
namespace {

constexpr std::size_t longest_compared = 64;
constexpr std::size_t shortest_part = 4;

/// So that `commitInterval`, `commit-interval` and `COMMIT_INTERVAL` are all alike.
std::string letters_of(std::string_view name) {
  std::string letters = lower_case(name.substr(0, longest_compared));
  std::erase_if(letters, [](char c) { return std::string_view("-_. ").contains(c); });
  return letters;
}

/// How many letters must be added, dropped, changed, or swapped with their neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  for (std::size_t j = 0; j <= to.size(); ++j) {
    row[j] = j;
  }
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

bool is_part_of(std::string_view part, std::string_view whole) {
  return part.size() >= shortest_part && (whole.starts_with(part) || whole.ends_with(part));
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view word,
                                        const std::vector<std::string_view>& candidates) {
  const std::string typed = letters_of(word);
  std::optional<std::string> nearest;
  std::size_t least = longest_compared + 1;
  for (const std::string_view candidate : candidates) {
    const std::string valid = letters_of(candidate);
    const std::size_t distance = edit_distance(typed, valid);
    const bool near = distance <= (std::max(typed.size(), valid.size()) + 1) / 3 ||
                      is_part_of(typed, valid) || is_part_of(valid, typed);
    if (near && distance < least) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

}  // namespace sinkd::config
