#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "connectors/formats/parquet/packed_rows.hpp"
#include "connectors/formats/parquet/parquet.hpp"

// Iceberg's types are held as the Columns that stand for them in Parquet.
namespace sinkd::iceberg {

namespace json = boost::json;
using formats::Int128;

using Field = formats::NumberedColumn;
using Fields = formats::NumberedColumns;

struct Schema {
  int id = 0;
  Fields fields;
  /// Of the other fields, whose types sinkd cannot hold, such as structs. Their types are unset.
  Fields alien_fields;
  json::object definition;

  [[nodiscard]] const Field* find(int field_id) const;
};

/// Throws if it is malformed.
Schema read_schema(const json::object& definition);
json::object definition_of(const Field& field);

/// Like `decimal(10, 2)` or `list<int>`.
std::string type_text(const Column& type);

/// What a source's column becomes in a new table.
Column usual_type(const Column& source);

/// The narrowest type that `field` can be promoted to and that holds every value of `source`.
std::optional<Column> type_to_hold(const Column& source, const Column& field);

/// A value that can be compared: null, a number or count of any type but the floats, or bytes.
using Scalar = std::variant<std::monostate, Int128, std::string>;

/// As manifests hold a bound. It may not be null.
std::string bound_bytes(const Scalar& value, const Column& type);

}  // namespace sinkd::iceberg
