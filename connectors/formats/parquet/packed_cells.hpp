#pragma once

#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "connectors/formats/parquet/packed_rows.hpp"

// Takes apart the rows of packed_rows.hpp.
namespace sinkd::formats {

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

/// Of a packed value; 0 if a Length tells.
std::size_t width_of(Type type);

/// The text that is packed for a large value that an update did not change, if the type has one.
std::optional<std::string> packed_placeholder(const Column& column);

}  // namespace sinkd::formats
