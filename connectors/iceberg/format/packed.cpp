#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {
namespace {

/// 0 if a Length tells.
std::size_t width_of(Type type) {
  switch (type) {
    case Type::boolean:
      return 1;
    case Type::int32:
    case Type::float32:
    case Type::date:
      return 4;
    case Type::decimal:
    case Type::uuid:
      return formats::wide_value_bytes;
    case Type::text:
    case Type::bytes:
      return 0;
    default:
      return 8;
  }
}

Mark take_item(std::string_view& cells, Type type) {
  const auto mark = value_at<Mark>(cells);
  cells.remove_prefix(sizeof mark);
  if (mark == Mark::value) {
    const std::size_t width = width_of(type);
    cells.remove_prefix(width > 0 ? width : sizeof(Length) + value_at<Length>(cells));
  }
  return mark;
}

}  // namespace

std::string_view take_cell(std::string_view& cells, const Column& type) {
  const std::string_view all = cells;
  Mark mark = take_item(cells, type.type);
  while (type.array && (mark == Mark::value || mark == Mark::null_item)) {
    mark = take_item(cells, type.type);
  }
  return all.substr(0, all.size() - cells.size());
}

Scalar scalar_in(std::string_view cell, const Column& type) {
  if (value_at<Mark>(cell) != Mark::value) {
    return {};
  }
  const std::string_view value = cell.substr(sizeof(Mark));
  switch (width_of(type.type)) {
    case 0:
      return std::string(value.substr(sizeof(Length)));
    case 1:
      return Int128{value_at<std::uint8_t>(value)};
    case 4:
      return Int128{value_at<std::int32_t>(value)};
    case 8:
      return Int128{value_at<std::int64_t>(value)};
    default:
      return type.type == Type::uuid ? Scalar(std::string(value)) : formats::number_in(value);
  }
}

}  // namespace sinkd::iceberg
