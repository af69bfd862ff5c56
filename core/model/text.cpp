#include "core/model/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace sinkd {
namespace {

/// One line of the Unicode standard's table of well-formed sequences.
struct Utf8Form {
  unsigned char first_min, first_max, second_min, second_max;
  std::size_t length;
};
constexpr std::array<Utf8Form, 8> utf8_forms{{{0xC2, 0xDF, 0x80, 0xBF, 2},
                                              {0xE0, 0xE0, 0xA0, 0xBF, 3},
                                              {0xE1, 0xEC, 0x80, 0xBF, 3},
                                              {0xED, 0xED, 0x80, 0x9F, 3},
                                              {0xEE, 0xEF, 0x80, 0xBF, 3},
                                              {0xF0, 0xF0, 0x90, 0xBF, 4},
                                              {0xF1, 0xF3, 0x80, 0xBF, 4},
                                              {0xF4, 0xF4, 0x80, 0x8F, 4}}};

bool within(char byte, unsigned char min, unsigned char max) {
  return static_cast<unsigned char>(byte) >= min && static_cast<unsigned char>(byte) <= max;
}

bool is_control(std::string_view character) {
  return within(character[0], 0x00, 0x1F) || character[0] == '\x7F' ||
         (character[0] == '\xC2' && within(character[1], 0x80, 0x9F));
}

}  // namespace

std::string duration_text(Duration duration) {
  using namespace std::chrono_literals;
  constexpr std::array<std::pair<Duration, std::string_view>, 4> units{
      {{24h, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}}};
  for (const auto& [unit, suffix] : units) {
    if (duration >= unit && duration % unit == Duration::zero()) {
      return fmt::format("{}{}", duration / unit, suffix);
    }
  }
  return fmt::format("{}ms", duration.count());
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) {
    amount /= 1024;
  }
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, units.at(unit));
}

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  if (within(text[0], 0x00, 0x7F)) {
    return 1;
  }
  for (const Utf8Form& form : utf8_forms) {
    if (within(text[0], form.first_min, form.first_max)) {
      const bool whole = text.size() >= form.length &&
                         within(text[1], form.second_min, form.second_max) &&
                         std::ranges::all_of(text.substr(2, form.length - 2),
                                             [](char byte) { return within(byte, 0x80, 0xBF); });
      return whole ? form.length : 0;
    }
  }
  return 0;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0 || is_control(text)) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    } else {
      safe += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  if (text.find_first_of(" \t\n\"'`$\\&|;<>()[]{}*?!#~") == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? std::string_view(R"('\'')") : std::string_view(&letter, 1);
  }
  return quoted + "'";
}

std::string key_label(std::span<const std::string> names, std::span<const std::string> values) {
  constexpr std::size_t longest_value = 200;
  std::vector<std::string_view> shown;
  shown.reserve(values.size());
  for (const std::string_view value : values) {
    shown.push_back(value.substr(0, longest_value));
  }
  return fmt::format("({})=({})", fmt::join(names, ", "), fmt::join(shown, ", "));
}

std::string_view without_trailing_zeros(std::string_view number) {
  if (!number.contains('.')) {
    return number;
  }
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.ends_with('.') ? number.substr(0, number.size() - 1) : number;
}

}  // namespace sinkd
