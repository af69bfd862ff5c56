#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Reads JSON that others wrote. What is missing or of another kind reads as empty: nothing throws.
namespace sinkd::iceberg::document {

namespace json = boost::json;

/// Nothing unless the text is a JSON object.
std::optional<json::object> parse(std::string_view text);

const json::value& member(const json::object& object, std::string_view key);
const json::value& member(const json::value& object, std::string_view key);

const json::array& items(const json::value& array);
const json::object& members(const json::value& object);
std::string text(const json::value& string);
/// Never by way of a double, which would round a snapshot's id.
std::optional<std::int64_t> integer(const json::value& number);
/// Of a property, which spells its number as text.
std::optional<std::int64_t> integer_in_text(const json::value& string);
/// Likewise.
bool says_true(const json::value& string);

// These make the member if it is missing.
json::array& array_in(json::object& object, std::string_view key);
json::object& object_in(json::object& object, std::string_view key);

}  // namespace sinkd::iceberg::document
