#pragma once

#include <cstring>
#include <string_view>
#include <utility>

#include "connectors/iceberg/format/types.hpp"

// Takes apart the rows of connectors/formats/parquet/packed_rows.hpp.
namespace sinkd::iceberg {

using formats::Length;
using formats::Mark;

template <typename T>
T value_at(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Removes the first row from `rows`, and returns it with its length.
inline std::string_view take_row(std::string_view& rows) {
  const std::size_t size = sizeof(Length) + value_at<Length>(rows);
  return std::exchange(rows, rows.substr(size)).substr(0, size);
}

inline std::string_view cells_of(std::string_view row) {
  return row.substr(sizeof(Length));
}

/// Removes the first cell from `cells`, and returns it with its marks.
std::string_view take_cell(std::string_view& cells, const Column& type);

/// Of a cell that is neither a list nor a float.
Scalar scalar_in(std::string_view cell, const Column& type);

}  // namespace sinkd::iceberg
