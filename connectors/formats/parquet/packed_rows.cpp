#include "connectors/formats/parquet/packed_rows.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "connectors/formats/binary.hpp"
#include "connectors/formats/lists.hpp"
#include "connectors/formats/parquet/packed_cells.hpp"
#include "connectors/formats/times.hpp"
#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

/// More is legal, but few readers take it.
constexpr int most_decimal_digits = 38;
constexpr int digits_of_money = 19;
constexpr std::int64_t microseconds_a_day = 86'400'000'000;

void put_sized(Buffer& out, std::string_view bytes) {
  out.append(bytes_of(static_cast<Length>(bytes.size())));
  out.append(bytes);
}

template <typename Number>
Misfit put_number(Buffer& out, std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  out.append(bytes_of(value));
  return error == std::errc() && end == text.end() ? Misfit::none : Misfit::malformed;
}

/// `limit` and whatever lies beyond it, on either side of zero, cannot be stored.
template <typename Count>
Misfit put_count(Buffer& out, std::optional<std::int64_t> count,
                 std::int64_t limit = std::numeric_limits<Count>::max()) {
  if (!count) {
    return Misfit::malformed;
  }
  out.append(bytes_of(static_cast<Count>(*count)));
  return *count < limit && *count > -limit ? Misfit::none : Misfit::unrepresentable;
}

std::optional<std::int64_t> microseconds_of_timestamp(std::string_view text) {
  if (text.ends_with("+00 BC")) {
    return microseconds_since_1970(std::string(text.substr(0, text.rfind('+'))) + " BC");
  }
  return microseconds_since_1970(text.substr(0, text.rfind("+00")));
}

Misfit put_decimal(Buffer& out, std::string_view text, int scale, std::string& room) {
  if (!unscaled_bytes(text, scale, room) || room.size() > wide_value_bytes) {
    return Misfit::unrepresentable;
  }
  const char sign = static_cast<signed char>(room.front()) < 0 ? '\xff' : '\0';
  out.append(room.insert(0, wide_value_bytes - room.size(), sign));
  return Misfit::none;
}

Misfit put_uuid(Buffer& out, std::string_view text, std::string& room) {
  std::string hex = "\\x";
  std::ranges::remove_copy(text, std::back_inserter(hex), '-');
  const bool fine = bytes_of_hex(hex, room) && room.size() == wide_value_bytes;
  out.append(room);
  return fine ? Misfit::none : Misfit::malformed;
}

class RowPacker final : public FlatEncoder {
 public:
  RowPacker(KeyWriter key, FlatShape shape) : FlatEncoder(std::move(key), std::move(shape)) {}

 private:
  void open_row(Buffer& out) override { out.append(bytes_of(Length())); }
  void close_row(Buffer& out, std::size_t start) override {
    out.overwrite(start, bytes_of(static_cast<Length>(out.size() - start - sizeof(Length))));
  }
  void write_null(Buffer& out, std::size_t /*index*/) override { out.append(bytes_of(Mark::null)); }
  Misfit write_value(Buffer& out, std::size_t index, std::string_view text) override {
    return packer_.pack(out, column(index), text);
  }
  Misfit write_placeholder(Buffer& out, std::size_t index) override {
    const std::optional<std::string> text = packed_placeholder(column(index));
    return text ? write_value(out, index, *text) : Misfit::absent;
  }

  CellPacker packer_;
};

/// Parquet's scale is neither negative nor above the precision.
Column decimal_column(Column column) {
  if (column.scale) {
    const int whole_digits = column.precision.value_or(digits_of_money) - *column.scale;
    column.scale = std::max(*column.scale, 0);
    column.precision = std::max(whole_digits, 0) + *column.scale;
  }
  if (!column.scale || *column.precision > most_decimal_digits) {
    column.type = Type::text;
  }
  return column;
}

Column parquet_column(Column column) {
  switch (column.type) {
    case Type::decimal:
      return decimal_column(std::move(column));
    case Type::boolean:
    case Type::int16:
    case Type::int32:
    case Type::int64:
    case Type::float32:
    case Type::float64:
    case Type::date:
    case Type::time:
    case Type::local_timestamp:
    case Type::timestamp:
    case Type::bytes:
    case Type::uuid:
      return column;
    default:
      column.type = Type::text;
      return column;
  }
}

}  // namespace

Misfit CellPacker::put_list(Buffer& out, const Column& of, std::string_view text) {
  using enum ArrayScanner::Token;
  std::string unescaped;
  ArrayScanner scanner(text, unescaped);
  Misfit misfit = scanner.next() == open ? Misfit::none : Misfit::malformed;
  Mark last = Mark::empty_list;
  for (auto token = scanner.next(); token != close && misfit == Misfit::none;
       token = scanner.next()) {
    last = Mark::end_of_list;
    if (token == item) {
      misfit = put(out, of, scanner.item());
    } else if (token == null) {
      out.append(bytes_of(Mark::null_item));
    } else {
      misfit = token == open ? Misfit::nested : Misfit::malformed;
    }
  }
  out.append(bytes_of(last));
  return misfit;
}

Misfit CellPacker::put(Buffer& out, const Column& of, std::string_view text) {
  out.append(bytes_of(Mark::value));
  switch (of.type) {
    case Type::boolean:
      out.append(bytes_of(text == "t"));
      return Misfit::none;
    case Type::int16:
    case Type::int32:
      return put_number<std::int32_t>(out, text);
    case Type::int64:
      return put_number<std::int64_t>(out, text);
    case Type::float32:
      return put_number<float>(out, text);
    case Type::float64:
      return put_number<double>(out, text);
    case Type::decimal:
      return put_decimal(out, text, *of.scale, room_);
    case Type::date:
      return text.ends_with("infinity") ? Misfit::unrepresentable
                                        : put_count<std::int32_t>(out, days_since_1970(text));
    case Type::time:
      return put_count<std::int64_t>(out, microseconds_since_midnight(text), microseconds_a_day);
    case Type::local_timestamp:
    case Type::timestamp:
      return put_count<std::int64_t>(out, microseconds_of_timestamp(text));
    case Type::uuid:
      return put_uuid(out, text, room_);
    case Type::bytes: {
      std::string bytes;
      const bool fine = bytes_of_hex(text, bytes);
      put_sized(out, bytes);
      return fine ? Misfit::none : Misfit::malformed;
    }
    default:
      is_utf8(text) ? put_sized(out, text) : put_sized(out, repaired(text));
      return Misfit::none;
  }
}

std::vector<Column> parquet_columns(std::vector<Column> columns) {
  for (Column& column : columns) {
    column = parquet_column(std::move(column));
    column.name = repaired(column.name);
  }
  return columns;
}

std::unique_ptr<Encoder> make_row_packer(KeyWriter key, FlatShape shape) {
  std::ranges::transform(shape.columns, shape.columns.begin(), parquet_column);
  return std::make_unique<RowPacker>(std::move(key), std::move(shape));
}

}  // namespace sinkd::formats
