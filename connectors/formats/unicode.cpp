#include "connectors/formats/unicode.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

/// `text` starts with no valid character. How many of its bytes are the start of one, at least 1?
std::size_t broken_length(std::string_view text) {
  for (std::size_t length = std::min<std::size_t>(3, text.size()); length > 1; --length) {
    std::array completed{'\x80', '\x80', '\x80', '\x80'};
    text.copy(completed.data(), length);
    if (utf8_length({completed.data(), completed.size()}) > length) {
      return length;
    }
  }
  return 1;
}

char32_t code_of(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  char32_t code = character.size() == 1 ? first : first & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return code;
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  const std::size_t length = utf8_length(text);
  const std::string_view character = length > 0 ? text.substr(0, length) : replacement_character;
  text.remove_prefix(length > 0 ? length : broken_length(text));
  return character;
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string repaired(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    valid += take_character(text);
  }
  return valid;
}

std::u16string utf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    const char32_t code = code_of(take_character(text));
    if (code < 0x10000) {
      units += static_cast<char16_t>(code);
    } else {
      units += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10));
      units += static_cast<char16_t>(0xDC00 + (code & 0x3FF));
    }
  }
  return units;
}

std::string underscored(std::string_view name, std::string_view others) {
  std::string legal;
  for (const char16_t unit : utf16(name)) {
    const auto letter = static_cast<char>(unit);
    legal += unit < 0x80 && (std::isalnum(unit) != 0 || others.contains(letter)) ? letter : '_';
  }
  return legal;
}

}  // namespace sinkd::formats
