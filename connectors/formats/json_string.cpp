#include "connectors/formats/json_string.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

/// The compiler turns work on this into SSE2 or NEON, or into plain code where there is neither.
using Block = signed char __attribute__((vector_size(16)));

/// As a signed number, every byte beyond ASCII is below a space too. Works on a byte or a Block.
constexpr auto needs_care(auto bytes) {
  return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

/// How many of the block's first bytes go into JSON as they are.
std::size_t plain_length(Block block) {
  const auto leading_bytes = [](std::uint64_t flags) {
    constexpr bool little = std::endian::native == std::endian::little;
    return static_cast<std::size_t>(little ? std::countr_zero(flags) : std::countl_zero(flags)) / 8;
  };
  const auto [first, second] = std::bit_cast<std::array<std::uint64_t, 2>>(needs_care(block));
  if ((first | second) == 0) {
    return sizeof(Block);
  }
  return first != 0 ? leading_bytes(first) : 8 + leading_bytes(second);
}

/// Moves the bytes that need no care from the start of `text` to `out`.
char* copy_plain(char* out, std::string_view& text) {
  while (text.size() >= sizeof(Block)) {
    Block block;
    std::memcpy(&block, text.data(), sizeof(Block));
    std::memcpy(out, &block, sizeof(Block));  // Any excess is overwritten by what follows.
    const std::size_t length = plain_length(block);
    out += length;
    text.remove_prefix(length);
    if (length < sizeof(Block)) {
      return out;
    }
  }
  for (; !text.empty() && needs_care(static_cast<signed char>(text[0])) == 0;
       text.remove_prefix(1)) {
    *out++ = text[0];
  }
  return out;
}

char* write_unit(char* out, char16_t unit) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const std::array escape{'\\',
                          'u',
                          digits[unit >> 12],
                          digits[(unit >> 8) & 15],
                          digits[(unit >> 4) & 15],
                          digits[unit & 15]};
  return std::ranges::copy(escape, out).out;
}

char* write_escape(char* out, char byte) {
  constexpr std::string_view special = "\"\\\n\r\t\b\f";
  constexpr std::string_view letters = "\"\\nrtbf";
  const auto* const found = std::ranges::find(special, byte);
  if (found == special.end()) {
    return write_unit(out, static_cast<unsigned char>(byte));
  }
  out[0] = '\\';
  out[1] = letters[static_cast<std::size_t>(found - special.begin())];
  return out + 2;
}

/// Moves one character that needs care from the start of `text` to `out`.
char* write_with_care(char* out, std::string_view& text, Astral astral) {
  if (static_cast<signed char>(text[0]) >= 0) {
    out = write_escape(out, text[0]);
    text.remove_prefix(1);
    return out;
  }
  const std::string_view character = take_character(text);
  if (character.size() == 4 && astral == Astral::escaped) {
    const std::u16string pair = utf16(character);
    return write_unit(write_unit(out, pair[0]), pair[1]);
  }
  return std::ranges::copy(character, out).out;
}

}  // namespace

void write_json_string(Buffer& buffer, std::string_view text, Astral astral) {
  // At worst, each byte becomes an escape like `\u0001`.
  char* out = buffer.room((6 * text.size()) + 2);
  *out++ = '"';
  for (out = copy_plain(out, text); !text.empty(); out = copy_plain(out, text)) {
    out = write_with_care(out, text, astral);
  }
  *out++ = '"';
  buffer.advance(out);
}

}  // namespace sinkd::formats
