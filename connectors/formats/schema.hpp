#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace sinkd::formats {

enum class Kind : std::uint8_t {
  boolean,
  int16,
  int32,
  int64,
  float32,
  float64,
  string,
  bytes,
  array,
  structure,
};

/// The shape of a value, in Kafka Connect's terms.
struct Schema {
  Kind kind = Kind::string;
  bool optional = false;
  std::string name;  ///< What the value means, or which struct it is.
  int version = 0;   ///< 0 is none.
  std::string doc;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::string default_text;
  std::string field;          ///< Its name within a struct.
  std::vector<Schema> parts;  ///< A struct's fields, or an array's item.

  [[nodiscard]] Schema as_field(std::string field_name, bool may_be_null = false) const {
    Schema copy = *this;
    copy.field = std::move(field_name);
    copy.optional = may_be_null;
    return copy;
  }
};

inline constexpr auto decimal_name = "org.apache.kafka.connect.data.Decimal";
inline constexpr auto precision_parameter = "connect.decimal.precision";

/// As Kafka Connect's JsonConverter writes it.
std::string connect_schema(const Schema& schema);

/// A legal name is kept. Any other that would clash gains a number.
std::vector<std::string> avro_field_names(const std::vector<Schema>& fields);

/// As Confluent's AvroConverter would register it, but with each name made legal.
std::string avro_schema(const Schema& schema);

}  // namespace sinkd::formats
