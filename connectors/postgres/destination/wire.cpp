#include "connectors/postgres/destination/wire.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "connectors/formats/unicode.hpp"

namespace sinkd::postgres::into {
namespace {

/// For each byte, the letter that follows a backslash in its place; 0 if it stands for itself.
constexpr std::array<char, 256> escapes = [] {
  std::array<char, 256> letters{};
  letters['\\'] = '\\';
  letters['\n'] = 'n';
  letters['\r'] = 'r';
  letters['\t'] = 't';
  return letters;
}();

}  // namespace

void append_copy_value(std::string& out, std::string_view value) {
  const char* plain = value.data();
  for (const char& byte : value) {
    if (const char letter = escapes[static_cast<unsigned char>(byte)]; letter != 0) {
      out.append(plain, &byte) += {'\\', letter};
      plain = &byte + 1;
    }
  }
  out.append(plain, static_cast<std::size_t>(value.data() + value.size() - plain));
}

std::string_view storable(std::string_view text, std::string& buffer) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) {
    return text;
  }
  buffer.clear();
  while (!text.empty()) {
    const std::string_view character = formats::take_character(text);
    buffer += character.front() == '\0' ? formats::replacement_character : character;
  }
  return buffer;
}

TextArray::TextArray(std::size_t count) {
  constexpr std::size_t dimensions = 1;
  constexpr std::size_t may_have_nulls = 1;
  constexpr std::size_t text_oid = 25;
  constexpr std::size_t lower_bound = 1;
  for (const std::size_t number : {dimensions, may_have_nulls, text_oid, count, lower_bound}) {
    add_number(number);
  }
}

void TextArray::add(std::optional<std::string_view> value) {
  add_number(value ? value->size() : std::string_view::npos);
  bytes_ += value.value_or("");
}

void TextArray::add_number(std::size_t number) {
  const auto byte = [number](int shift) { return static_cast<char>(number >> shift); };
  bytes_ += {byte(24), byte(16), byte(8), byte(0)};
}

}  // namespace sinkd::postgres::into
