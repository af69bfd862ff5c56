#include "connectors/formats/parquet/packed_cells.hpp"

#include <fmt/format.h>

#include "connectors/formats/stand_ins.hpp"

namespace sinkd::formats {
namespace {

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

/// As in JSON: the usual text, or in a list of numbers the code of each of its letters.
std::optional<std::string> packed_placeholder(const Column& column) {
  const std::vector<int> codes(unavailable.begin(), unavailable.end());
  const auto listed = [&](std::string_view item) {
    return column.array ? fmt::format("{{{}}}", item) : std::string(item);
  };
  switch (column.type) {
    case Type::text:
      return listed(unavailable);
    case Type::bytes:
      return listed(fmt::format("\\x{:02x}", fmt::join(codes, "")));
    case Type::uuid:
      return listed(unavailable_uuid);
    case Type::int16:
    case Type::int32:
    case Type::int64:
    case Type::float32:
    case Type::float64:
      return listed(fmt::format("{}", fmt::join(codes, ",")));
    default:
      return std::nullopt;
  }
}

}  // namespace sinkd::formats
