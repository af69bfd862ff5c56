#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sinkd::formats {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Removes the first character from `text`, and returns it. What is not UTF-8 comes back as U+FFFD,
/// once for each broken character, as the Unicode standard recommends.
std::string_view take_character(std::string_view& text);

bool is_utf8(std::string_view text);

/// Valid UTF-8.
std::string repaired(std::string_view text);

/// The text as Java holds it.
std::u16string utf16(std::string_view text);

/// With `_` for each of Java's characters that is not an ASCII letter, a digit, or one of `others`.
/// That is how Debezium makes a name legal.
std::string underscored(std::string_view name, std::string_view others);

}  // namespace sinkd::formats
