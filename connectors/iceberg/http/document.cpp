#include "connectors/iceberg/http/document.hpp"

#include <strings.h>

#include <boost/json/parse.hpp>

#include "core/model/text.hpp"

namespace sinkd::iceberg::document {

std::optional<json::object> parse(std::string_view text) {
  json::parse_options options;
  options.max_depth = 256;  // Each level of a nested type takes three.
  boost::system::error_code error;
  json::value value = json::parse(text, error, {}, options);
  return value.is_object() ? std::optional(std::move(value.get_object())) : std::nullopt;
}

const json::value& member(const json::object& object, std::string_view key) {
  static const json::value none;
  const json::value* found = object.if_contains(key);
  return found != nullptr ? *found : none;
}

const json::value& member(const json::value& object, std::string_view key) {
  return member(members(object), key);
}

const json::array& items(const json::value& array) {
  static const json::array none;
  return array.is_array() ? array.get_array() : none;
}

const json::object& members(const json::value& object) {
  static const json::object none;
  return object.is_object() ? object.get_object() : none;
}

std::string text(const json::value& string) {
  return string.is_string() ? std::string(string.get_string()) : std::string();
}

std::optional<std::int64_t> integer(const json::value& number) {
  boost::system::error_code error;
  const auto value = number.to_number<std::int64_t>(error);
  return error || number.is_double() ? std::nullopt : std::optional(value);
}

std::optional<std::int64_t> integer_in_text(const json::value& string) {
  const auto number = parse_number<std::int64_t>(text(string));
  return number ? number : integer(string);
}

bool says_true(const json::value& string) {
  return ::strcasecmp(text(string).c_str(), "true") == 0;
}

json::array& array_in(json::object& object, std::string_view key) {
  json::value& value = object[key];
  return value.is_array() ? value.get_array() : value.emplace_array();
}

json::object& object_in(json::object& object, std::string_view key) {
  json::value& value = object[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

}  // namespace sinkd::iceberg::document
