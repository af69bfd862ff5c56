#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "connectors/formats/flat_rows.hpp"

// Parquet is written a column at a time, so rows wait for it in a packed form. Their values are
// already as Parquet stores them, so nothing can be refused later. The form is never kept.
//
// A row is the Length of the rest, then its columns. A column is a Mark, and after `value` the
// value. A list that has items is a Mark and perhaps a value for each, then `end_of_list`.
// A value of no fixed width has its Length before it.
namespace sinkd::formats {

using Length = std::uint32_t;

enum class Mark : std::uint8_t { null, empty_list, null_item, value, end_of_list };

/// Of a decimal or a UUID.
inline constexpr std::size_t wide_value_bytes = 16;

__extension__ using Int128 = __int128;

/// Of a decimal: big-endian, in two's complement, in up to `wide_value_bytes`.
inline Int128 number_in(std::string_view big_endian) {
  Int128 number = !big_endian.empty() && static_cast<signed char>(big_endian.front()) < 0 ? -1 : 0;
  for (const char byte : big_endian) {
    number = (number << 8) | static_cast<unsigned char>(byte);
  }
  return number;
}

inline std::string big_endian(Int128 number, std::size_t bytes) {
  std::string text(bytes, '\0');
  for (; bytes > 0; number >>= 8) {
    text[--bytes] = static_cast<char>(number);
  }
  return text;
}

/// The fewest that hold every decimal of so many digits.
inline std::size_t bytes_for_digits(int digits) {
  return static_cast<std::size_t>(std::ceil(((digits * std::log2(10.0)) + 1) / 8));
}

/// As Parquet holds them. A type is `text` where Parquet has none that loses nothing.
std::vector<Column> parquet_columns(std::vector<Column> columns);

/// Packs one column of a row, from its text.
class CellPacker {
 public:
  /// `column` comes from `parquet_columns`.
  Misfit pack(Buffer& out, const Column& column, std::string_view text) {
    return column.array ? put_list(out, column, text) : put(out, column, text);
  }

 private:
  Misfit put_list(Buffer& out, const Column& of, std::string_view text);
  Misfit put(Buffer& out, const Column& of, std::string_view text);

  std::string room_;
};

std::unique_ptr<Encoder> make_row_packer(KeyWriter key, FlatShape shape);

}  // namespace sinkd::formats
