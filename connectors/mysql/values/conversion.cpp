#include "connectors/mysql/values/conversion.hpp"

#include <fmt/compile.h>

#include <chrono>
#include <cmath>
#include <cstring>

#include "connectors/formats/times.hpp"
#include "core/model/text.hpp"

namespace sinkd::mysql {
namespace {

/// ZEROFILL pads numbers, and a year may be `0000`.
std::string_view without_padding(std::string_view number) {
  while (number.size() > 1 && number[0] == '0' && number[1] != '.') {
    number.remove_prefix(1);
  }
  return number;
}

/// The server also stores `0000-00-00`, `2025-00-15` and, if asked to, `2025-02-31`.
bool is_a_day(std::string_view text) {
  if (text.size() < 10) {
    return false;
  }
  const auto two = [&](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const int year = two(0) * 100 + two(2);
  return year != 0 && (std::chrono::year(year) / two(5) / two(8)).ok();
}

template <typename Real>
Converted append_real(std::string& out, std::string_view text) {
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) {
    return Converted::malformed;
  }
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}"), static_cast<Real>(value));
  return Converted::value;
}

void append_bits(std::string& out, std::string_view bytes, int count, Type type) {
  std::uint64_t bits = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
  }
  if (type == Type::boolean) {
    out += bits == 0 ? 'f' : 't';
  } else {
    fmt::format_to(std::back_inserter(out), "{:0{}b}", bits, count);
  }
}

Converted append_interval(std::string& out, std::string_view time) {
  const std::string_view sign = time.starts_with('-') ? "-" : "";
  time.remove_prefix(sign.size());
  const std::size_t colon = time.find(':');
  if (colon == std::string_view::npos || time.size() < colon + 6) {
    return Converted::malformed;
  }
  out += "PT";
  for (const auto& [part, unit] : {std::pair(time.substr(0, colon), 'H'),
                                   {time.substr(colon + 1, 2), 'M'},
                                   {time.substr(colon + 4), 'S'}}) {
    if (const std::string_view number = without_padding(without_trailing_zeros(part));
        number != "0") {
      ((out += sign) += number) += unit;
    }
  }
  out += out.ends_with('T') ? "0S" : "";
  return Converted::value;
}

void append_vector(std::string& out, std::string_view bytes) {
  std::vector<float> items(bytes.size() / sizeof(float));
  std::ranges::copy(bytes.substr(0, items.size() * sizeof(float)),
                    reinterpret_cast<char*>(items.data()));
  fmt::format_to(std::back_inserter(out), "{{{}}}", fmt::join(items, ","));
}

}  // namespace

Converted append_converted(std::string& out, std::string_view text, const Declaration& declaration,
                           Type type) {
  switch (declaration.kind) {
    case Kind::integer:
      if (type == Type::boolean) {
        out += without_padding(text) == "0" ? 'f' : 't';
        break;
      }
      [[fallthrough]];
    case Kind::year:
    case Kind::decimal:
      out += without_padding(text);
      break;
    case Kind::float32:
      return append_real<float>(out, text);
    case Kind::float64:
      return append_real<double>(out, text);
    case Kind::bit:
      append_bits(out, text, declaration.size, type);
      break;
    case Kind::date:
    case Kind::datetime:
    case Kind::timestamp:
      if (!is_a_day(text)) {
        return Converted::zero_date;
      }
      out += without_trailing_zeros(text);
      out += declaration.kind == Kind::timestamp ? "+00" : "";
      break;
    case Kind::time:
      return append_interval(out, text);
    case Kind::binary:
    case Kind::geometry:
      append_hex(out += "\\x", text);
      break;
    case Kind::vector:
      append_vector(out, text);
      break;
    default:
      out += text;
  }
  return Converted::value;
}

void append_double(std::string& out, double value) {
  if (!std::isfinite(value)) {  // No statement stores one, but a log can hold any bits.
    const char* const infinity = value < 0 ? "-Infinity" : "Infinity";
    out += std::isnan(value) ? "NaN" : infinity;
    return;
  }
  std::array<char, 48> room{};
  const auto print = [&](std::chars_format form) {
    return std::string_view(room.data(), std::to_chars(room.begin(), room.end(), value, form).ptr);
  };
  const std::string_view scientific = print(std::chars_format::scientific);
  const std::string_view mantissa = scientific.substr(0, scientific.find('e'));
  const std::size_t skipped = scientific.contains('+') ? 2 : 1;
  const int exponent = parse_number<int>(scientific.substr(mantissa.size() + skipped)).value_or(0);
  const auto digits = std::ranges::count_if(mantissa, [](char it) { return it >= '0'; });
  if (exponent >= -15 && (exponent < 15 || digits > exponent + 1)) {
    out += print(std::chars_format::fixed);
  } else {
    fmt::format_to(std::back_inserter(out), "{}e{}", mantissa, exponent);
  }
}

std::optional<std::string> time_of_interval(std::string_view interval) {
  const auto microseconds = formats::microseconds_of_interval(interval);
  if (!microseconds || !interval.starts_with("PT")) {
    return std::nullopt;
  }
  const std::chrono::hh_mm_ss time{std::chrono::microseconds(*microseconds)};
  const std::string text =
      fmt::format("{}{:02}:{:02}:{:02}.{:06}", time.is_negative() ? "-" : "", time.hours().count(),
                  time.minutes().count(), time.seconds().count(), time.subseconds().count());
  return std::string(without_trailing_zeros(text));
}

}  // namespace sinkd::mysql
