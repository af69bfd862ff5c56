#include "connectors/file/rotation_name.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace sinkd::file {
namespace {

constexpr std::string_view digits = "0123456789";
/// A number with fewer digits is a counter; with as many or more it is a date or a time.
constexpr std::ptrdiff_t digits_in_a_date = 6;

bool is_digit(char character) {
  return digits.contains(character);
}

std::string_view without_archive_extension(std::string_view name) {
  constexpr std::array<std::string_view, 7> extensions{".gz",  ".zst", ".xz", ".bz2",
                                                       ".lz4", ".zip", ".Z"};
  for (const std::string_view extension : extensions) {
    if (name.ends_with(extension)) {
      return name.substr(0, name.size() - extension.size());
    }
  }
  return name;
}

bool is_counter(std::string_view suffix) {
  return suffix.starts_with('.') && std::ssize(suffix) <= digits_in_a_date &&
         std::ranges::all_of(suffix.substr(1), is_digit);
}

bool is_date(std::string_view suffix) {
  return std::string_view(".-_").contains(suffix[0]) &&
         std::ranges::count_if(suffix, is_digit) >= digits_in_a_date;
}

}  // namespace

Rank rank_of(std::string_view name) {
  Rank rank;
  for (std::size_t at = name.find_first_of(digits); at != std::string_view::npos;) {
    std::int64_t number = 0;
    const char* end = std::from_chars(name.data() + at, name.data() + name.size(), number).ptr;
    const auto next = static_cast<std::size_t>(end - name.data());
    // logrotate's counter rises with age.
    const bool counts_back = at > 0 && is_counter(name.substr(at - 1, next - at + 1));
    rank.numbers.push_back(counts_back && rank.numbers.empty() ? -number : number);
    at = name.find_first_of(digits, next);
  }
  return rank;
}

std::vector<Rotation> rotations_of(std::string_view name) {
  const std::string_view bare = without_archive_extension(name);
  std::vector<Rotation> readings;
  const std::size_t first = std::max<std::size_t>(bare.find_last_not_of("0123456789.-_:TZ") + 1, 1);
  for (std::size_t at = first; at + 1 < bare.size(); ++at) {
    const std::string_view suffix = bare.substr(at);
    if (is_digit(suffix[1]) && (is_counter(suffix) || is_date(suffix))) {
      readings.push_back({.stem = std::string(bare.substr(0, at)),
                          .rank = {.numbers = rank_of(suffix).numbers, .usual = true}});
    }
  }
  if (bare.size() < name.size() && !bare.empty()) {
    readings.push_back({.stem = std::string(bare)});
  }
  return readings;
}

bool is_unfinished_archive(std::string_view name) {
  constexpr std::string_view extension = ".tmp";
  return name.ends_with(extension) &&
         !rotations_of(name.substr(0, name.size() - extension.size())).empty();
}

}  // namespace sinkd::file
