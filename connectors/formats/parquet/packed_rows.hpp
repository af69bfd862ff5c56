#pragma once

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

/// As Parquet holds them. A type is `text` where Parquet has none that loses nothing.
std::vector<Column> parquet_columns(std::vector<Column> columns);

std::unique_ptr<Encoder> make_row_packer(KeyWriter key, FlatShape shape);

}  // namespace sinkd::formats
