#include "connectors/formats/binary.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <cstdint>

namespace sinkd::formats {
namespace {

constexpr std::size_t digits_in_64_bits = 19;

bool all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= '0' && letter <= '9'; });
}

std::string_view significant_fraction(std::string_view decimal) {
  const std::size_t point = decimal.find('.');
  return point == std::string_view::npos
             ? std::string_view()
             : decimal.substr(point + 1, decimal.find_last_not_of('0') - point);
}

/// Replaces the digits, which have no leading zero, with the big-endian bytes of their number less
/// `deduction`.
void to_magnitude(std::string& digits, unsigned deduction) {
  if (digits.size() > digits_in_64_bits) {
    const boost::multiprecision::cpp_int number =
        boost::multiprecision::cpp_int(digits) - deduction;
    digits.clear();
    export_bits(number, std::back_inserter(digits), 8);
    return;
  }
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  digits.clear();
  for (number -= deduction; number != 0; number >>= 8) {
    digits += static_cast<char>(number);
  }
  std::ranges::reverse(digits);
}

int value_of_hex(char digit) {
  if (digit >= '0' && digit <= '9') {
    return digit - '0';
  }
  return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

}  // namespace

int least_scale(std::string_view decimal) {
  return static_cast<int>(significant_fraction(decimal).size());
}

bool unscaled_bytes(std::string_view decimal, int scale, std::string& out) {
  const bool minus = decimal.starts_with('-');
  decimal.remove_prefix(minus ? 1 : 0);
  const std::string_view fraction = significant_fraction(decimal);
  out.assign(decimal.substr(0, decimal.find('.'))).append(fraction);
  if (out.empty() || !all_digits(out) || std::ssize(fraction) > scale) {
    return false;
  }
  out.append(static_cast<std::size_t>(scale) - fraction.size(), '0');
  out.erase(0, out.find_first_not_of('0'));
  // In two's complement, -n is n - 1 with every bit flipped.
  const bool negative = minus && !out.empty();
  to_magnitude(out, negative ? 1 : 0);
  if (out.empty() || static_cast<signed char>(out.front()) < 0) {
    out.insert(out.begin(), '\0');
  }
  if (negative) {
    std::ranges::transform(out, out.begin(), [](char byte) { return static_cast<char>(~byte); });
  }
  return true;
}

bool bytes_of_hex(std::string_view hex, std::string& out) {
  if (!hex.starts_with("\\x") || hex.size() % 2 != 0) {
    return false;
  }
  out.resize((hex.size() / 2) - 1);
  for (char& byte : out) {
    hex.remove_prefix(2);
    const int high = value_of_hex(hex[0]);
    const int low = value_of_hex(hex[1]);
    if (high < 0 || low < 0) {
      return false;
    }
    byte = static_cast<char>((high * 16) + low);
  }
  return true;
}

bool bytes_of_bits(std::string_view bits, std::string& out) {
  bits.remove_prefix(std::min(bits.find_first_not_of('0'), bits.size()));
  out.assign((bits.size() + 7) / 8, '\0');
  for (std::size_t place = 0; place < bits.size(); ++place) {
    if (bits[bits.size() - 1 - place] == '1') {
      out[place / 8] = static_cast<char>(out[place / 8] | (1 << (place % 8)));
    }
  }
  return bits.find_first_not_of("01") == std::string_view::npos;
}

void point_bytes(double x, double y, std::string& out) {
  constexpr std::string_view little_endian_point("\1\1\0\0\0", 5);
  out = little_endian_point;
  for (const double coordinate : {x, y}) {
    for (int shift = 0; shift < 64; shift += 8) {
      out += static_cast<char>(std::bit_cast<std::uint64_t>(coordinate) >> shift);
    }
  }
}

}  // namespace sinkd::formats
