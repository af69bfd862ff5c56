#pragma once

#include <parquet/column_writer.h>

#include <array>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "connectors/formats/parquet/packed_rows.hpp"

namespace sinkd::formats {

/// How far one packed row has been read.
class Cursor {
 public:
  explicit Cursor(const char* start) : next_(reinterpret_cast<const std::uint8_t*>(start)) {}

  template <typename Value>
  Value take() {
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      const auto length = take<Length>();
      return {length, skip(length)};
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      return Value(skip(wide_value_bytes));
    } else {
      Value value{};
      std::memcpy(&value, skip(sizeof value), sizeof value);
      return value;
    }
  }

 private:
  const std::uint8_t* skip(std::size_t bytes) { return std::exchange(next_, next_ + bytes); }

  const std::uint8_t* next_;
};

/// Hands a column's values to Arrow in runs, since Arrow ends a page only between two runs.
template <typename Stored>
class ColumnFeed {
 public:
  explicit ColumnFeed(parquet::ColumnWriter& writer)
      : writer_(static_cast<parquet::TypedColumnWriter<Stored>&>(writer)),
        column_(*writer.descr()) {}

  /// Moves each cursor over this column. Returns how many of its values are NaN.
  std::int64_t feed(std::span<Cursor> rows) {
    for (Cursor& row : rows) {
      auto mark = row.take<Mark>();
      add(mark, false, row);
      if (is_list_ && mark >= Mark::null_item) {
        while ((mark = row.take<Mark>()) != Mark::end_of_list) {
          add(mark, true, row);
        }
      }
    }
    flush();
    return nans_;
  }

 private:
  using Value = typename Stored::c_type;
  static constexpr std::size_t run_length = 1024;
  static constexpr std::size_t run_bytes = 256 << 10;

  void add(Mark mark, bool continues_list, Cursor& row) {
    if (levels_ == run_length || bytes_ >= run_bytes) {
      flush();
    }
    // In an optional list, the marks are Parquet's definition levels.
    definitions_[levels_] = static_cast<std::int16_t>(
        is_list_ ? std::to_underlying(mark) - missing_levels_ : mark == Mark::value);
    repetitions_[levels_++] = continues_list;
    if (mark == Mark::value) {
      values_[count_++] = take(row);
    }
  }

  Value take(Cursor& row) {
    if constexpr (std::is_integral_v<Value>) {
      if (is_decimal_) {
        const std::uint8_t* const wide = row.take<parquet::FixedLenByteArray>().ptr;
        std::int64_t low_half = 0;
        std::memcpy(&low_half, wide + wide_value_bytes - sizeof low_half, sizeof low_half);
        return static_cast<Value>(std::byteswap(low_half));
      }
    }
    auto value = row.take<Value>();
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      bytes_ += value.len;
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      value.ptr += wide_value_bytes - static_cast<std::size_t>(column_.type_length());
    } else if constexpr (std::is_floating_point_v<Value>) {
      nans_ += std::isnan(value) ? 1 : 0;
    }
    return value;
  }

  void flush() {
    writer_.WriteBatch(static_cast<std::int64_t>(levels_), definitions_.data(), repetitions_.data(),
                       values_.data());
    levels_ = count_ = bytes_ = 0;
  }

  parquet::TypedColumnWriter<Stored>& writer_;
  const parquet::ColumnDescriptor& column_;
  bool is_list_ = column_.max_repetition_level() > 0;
  bool is_decimal_ = column_.logical_type()->is_decimal();
  int missing_levels_ = std::to_underlying(Mark::value) - column_.max_definition_level();
  std::array<std::int16_t, run_length> definitions_{};
  std::array<std::int16_t, run_length> repetitions_{};
  std::array<Value, run_length> values_{};
  std::size_t levels_ = 0;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::int64_t nans_ = 0;
};

}  // namespace sinkd::formats
