#include "connectors/formats/parquet/module/schema.hpp"

#include <algorithm>

#include "connectors/formats/parquet/packed_rows.hpp"

namespace sinkd::formats {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using Stored = parquet::Type;

constexpr int digits_in_32_bits = 9;
constexpr int digits_in_64_bits = 18;

struct Storage {
  Stored::type stored = Stored::BYTE_ARRAY;
  std::shared_ptr<const LogicalType> logical = LogicalType::None();
  int width = -1;
};

Storage decimal_storage(int digits, int scale, bool narrow) {
  const auto logical = LogicalType::Decimal(digits, scale);
  if (narrow && digits <= digits_in_64_bits) {
    return {digits <= digits_in_32_bits ? Stored::INT32 : Stored::INT64, logical};
  }
  return {Stored::FIXED_LEN_BYTE_ARRAY, logical,
          static_cast<int>(narrow ? bytes_for_digits(digits) : wide_value_bytes)};
}

Storage storage_of(const Column& column, bool narrow) {
  constexpr auto microseconds = LogicalType::TimeUnit::MICROS;
  switch (column.type) {
    case Type::boolean:
      return {Stored::BOOLEAN};
    case Type::int16:
      return {Stored::INT32, LogicalType::Int(16, true)};
    case Type::int32:
      return {Stored::INT32};
    case Type::int64:
      return {Stored::INT64};
    case Type::float32:
      return {Stored::FLOAT};
    case Type::float64:
      return {Stored::DOUBLE};
    case Type::decimal:
      return decimal_storage(*column.precision, *column.scale, narrow);
    case Type::date:
      return {Stored::INT32, LogicalType::Date()};
    case Type::time:
      return {Stored::INT64, LogicalType::Time(false, microseconds)};
    case Type::local_timestamp:
    case Type::timestamp:
      return {Stored::INT64, LogicalType::Timestamp(column.type == Type::timestamp, microseconds)};
    case Type::uuid:
      return {Stored::FIXED_LEN_BYTE_ARRAY, LogicalType::UUID(), wide_value_bytes};
    case Type::bytes:
      return {Stored::BYTE_ARRAY};
    default:
      return {Stored::BYTE_ARRAY, LogicalType::String()};
  }
}

NodePtr column_node(const NumberedColumn& numbered) {
  const Column& column = numbered.column;
  const Storage storage = storage_of(column, numbered.id >= 0);
  const auto value = [&](const std::string& name, Repetition::type repetition, int id) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, storage.logical, storage.stored,
                                                storage.width, id);
  };
  const auto repetition = numbered.required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  if (!column.array) {
    return value(column.name, repetition, numbered.id);
  }
  const NodePtr items = GroupNode::Make("list", Repetition::REPEATED,
                                        {value("element", Repetition::OPTIONAL, numbered.item_id)});
  return GroupNode::Make(column.name, repetition, {items}, LogicalType::List(), numbered.id);
}

}  // namespace

std::shared_ptr<GroupNode> schema_of(const NumberedColumns& columns) {
  std::vector<NodePtr> nodes(columns.size());
  std::ranges::transform(columns, nodes.begin(), column_node);
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("schema", Repetition::REQUIRED, nodes));
}

}  // namespace sinkd::formats
