#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <stdexcept>
#include <string>

// Iceberg knows a record's fields by their ids, which its specification lists.
namespace sinkd::iceberg::avro {

namespace json = boost::json;

inline json::object field(std::string_view name, int id, json::value type) {
  return {{"name", name}, {"field-id", id}, {"type", std::move(type)}};
}

inline json::object optional_field(std::string_view name, int id, json::value type) {
  json::object entry = field(name, id, json::array{"null", std::move(type)});
  entry["default"] = nullptr;
  return entry;
}

inline json::object record(std::string_view name, json::array fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

/// Null if the record has no such field.
inline const json::value& at(const json::value& record, int id) {
  static const json::value null;
  const json::value* const value = record.as_object().if_contains(std::to_string(id));
  return value != nullptr ? *value : null;
}

inline std::optional<std::int64_t> number_at(const json::value& record, int id) {
  const json::value& value = at(record, id);
  return value.is_null() ? std::nullopt : std::optional(value.as_int64());
}

/// Of files, rows or bytes, and small enough to be added to others. Old writers left -1 for
/// unknown.
inline std::int64_t count_at(const json::value& record, int id) {
  const std::int64_t count = at(record, id).as_int64();
  if (count < -1 || count > std::int64_t{1} << 50) {
    throw std::runtime_error("it has an impossible count");
  }
  return count;
}

inline std::string text_at(const json::value& record, int id) {
  return std::string(at(record, id).as_string());
}

}  // namespace sinkd::iceberg::avro
