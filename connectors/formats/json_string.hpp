#pragma once

#include <cstddef>
#include <string_view>

namespace sinkd::formats {

/// The room that write_json_string needs: at worst, each byte becomes an escape like `\u0001`.
constexpr std::size_t json_string_room(std::size_t bytes) {
  return (6 * bytes) + 2;
}

/// Writes any bytes as a quoted JSON string, and returns its end. What is not UTF-8 becomes U+FFFD,
/// once for each broken character, as the Unicode standard recommends.
char* write_json_string(char* out, std::string_view text);

}  // namespace sinkd::formats
