#include "config/scalars.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <span>
#include <system_error>
#include <utility>

#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr std::array<Unit, 5> time_units{
    {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}}};
constexpr std::array<Unit, 10> size_units{{{"", 1},
                                           {"b", 1},
                                           {"kb", 1e3},
                                           {"mb", 1e6},
                                           {"gb", 1e9},
                                           {"tb", 1e12},
                                           {"kib", 0x1p10},
                                           {"mib", 0x1p20},
                                           {"gib", 0x1p30},
                                           {"tib", 0x1p40}}};

constexpr std::string_view number_characters = "0123456789.";

std::string_view take(std::string_view& text, std::size_t length) {
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(taken.size());
  return taken;
}

struct Quantity {
  std::string_view number;
  std::string_view unit;

  [[nodiscard]] std::optional<double> in(std::span<const Unit> units) const {
    const std::optional<double> amount = parse_number<double>(number);
    const auto found = std::ranges::find(units, lower_case(unit), &Unit::name);
    return amount && found != units.end() ? std::optional(*amount * found->factor) : std::nullopt;
  }
};

Quantity take_quantity(std::string_view& text) {
  const std::string_view number = take(text, text.find_first_not_of(number_characters));
  take(text, text.find_first_not_of(' '));
  const std::string_view unit = take(text, text.find_first_of("0123456789. "));
  take(text, text.find_first_not_of(' '));
  return {.number = number, .unit = unit};
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") {
    return true;
  }
  if (word == "false" || word == "no" || word == "off") {
    return false;
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  return parse_number<std::int64_t>(text);
}

std::optional<Duration> parse_duration(std::string_view text) {
  const bool bare = text.find_first_not_of(number_characters) == std::string_view::npos;
  double total_ms = 0;
  for (bool more = true; more; more = !text.empty()) {
    Quantity part = take_quantity(text);
    if (bare) {
      part.unit = "s";
    }
    const std::optional<double> part_ms = part.in(time_units);
    // Elsewhere `M` is a month; taken for a minute, it would throw history away.
    if (!part_ms || part.unit == "M") {
      return std::nullopt;
    }
    total_ms += *part_ms;
  }
  if (total_ms > static_cast<double>(max_duration.count())) {
    return std::nullopt;
  }
  return Duration(std::llround(total_ms));
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const Quantity quantity = take_quantity(text);
  const std::optional<double> bytes = quantity.in(size_units);
  const bool splits_bytes = quantity.unit.size() < 2 && quantity.number.contains('.');
  if (!bytes || !text.empty() || splits_bytes || *bytes >= 0x1p63) {
    return std::nullopt;
  }
  return std::llround(*bytes);
}

}  // namespace sinkd::config
