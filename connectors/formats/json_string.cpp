#include "connectors/formats/json_string.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/model/text.hpp"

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

char* write_escape(char* out, char byte) {
  const auto pair = [out](char letter) {
    out[0] = '\\';
    out[1] = letter;
    return out + 2;
  };
  switch (byte) {
    case '"':
    case '\\':
      return pair(byte);
    case '\n':
      return pair('n');
    case '\r':
      return pair('r');
    case '\t':
      return pair('t');
    default:
      constexpr std::string_view digits = "0123456789abcdef";
      const auto code = static_cast<unsigned char>(byte);
      const std::array escape{'\\', 'u', '0', '0', digits[code / 16], digits[code % 16]};
      return std::ranges::copy(escape, out).out;
  }
}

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

/// Moves one character that needs care from the start of `text` to `out`.
char* write_with_care(char* out, std::string_view& text) {
  if (static_cast<signed char>(text[0]) >= 0) {
    out = write_escape(out, text[0]);
    text.remove_prefix(1);
    return out;
  }
  constexpr std::string_view replacement = "\xEF\xBF\xBD";
  const std::size_t length = utf8_length(text);
  out = std::ranges::copy(length > 0 ? text.substr(0, length) : replacement, out).out;
  text.remove_prefix(length > 0 ? length : broken_length(text));
  return out;
}

}  // namespace

char* write_json_string(char* out, std::string_view text) {
  *out++ = '"';
  for (out = copy_plain(out, text); !text.empty(); out = copy_plain(out, text)) {
    out = write_with_care(out, text);
  }
  *out++ = '"';
  return out;
}

}  // namespace sinkd::formats
