#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {

Scalar scalar_in(std::string_view cell, const Column& type) {
  if (value_at<Mark>(cell) != Mark::value) {
    return {};
  }
  const std::string_view value = cell.substr(sizeof(Mark));
  switch (formats::width_of(type.type)) {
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
