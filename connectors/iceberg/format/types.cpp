#include "connectors/iceberg/format/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <charconv>

namespace sinkd::iceberg {
namespace {

constexpr int most_digits = 38;

using Named = std::pair<std::string_view, Type>;
constexpr std::array<Named, 12> plain_types{{{"boolean", Type::boolean},
                                             {"int", Type::int32},
                                             {"long", Type::int64},
                                             {"float", Type::float32},
                                             {"double", Type::float64},
                                             {"date", Type::date},
                                             {"time", Type::time},
                                             {"timestamp", Type::local_timestamp},
                                             {"timestamptz", Type::timestamp},
                                             {"string", Type::text},
                                             {"uuid", Type::uuid},
                                             {"binary", Type::bytes}}};

std::string item_type_text(const Column& type) {
  return type.type == Type::decimal
             ? fmt::format("decimal({}, {})", *type.precision, *type.scale)
             : std::string(std::ranges::find(plain_types, type.type, &Named::second)->first);
}

int first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  int number = -1;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

bool read_item_type(const json::value& type, Column& column) {
  const std::string_view text = type.is_string() ? std::string_view(type.get_string()) : "";
  if (text.starts_with("decimal") && text.contains(',')) {
    column.type = Type::decimal;
    column.precision = first_number(text);
    column.scale = first_number(text.substr(text.find(',')));
    return *column.precision <= most_digits && *column.precision >= std::max(*column.scale, 1) &&
           *column.scale >= 0;
  }
  const auto* const known = std::ranges::find(plain_types, text, &Named::first);
  column.type = known != plain_types.end() ? known->second : Type::text;
  return known != plain_types.end();
}

bool read_type(const json::value& type, Field& field) {
  if (!type.is_object() || type.at("type") != "list" || type.at("element-required") == true) {
    return read_item_type(type, field.column);
  }
  field.column.array = true;
  field.item_id = type.at("element-id").to_number<int>();
  return read_item_type(type.at("element"), field.column);
}

Column bare_type(const Column& source) {
  const Column column = formats::parquet_columns({source}).front();
  const bool is_decimal = column.type == Type::decimal;
  return {.name = column.name,
          .type = column.type == Type::int16 ? Type::int32 : column.type,
          .array = column.array,
          .precision = is_decimal ? column.precision : std::nullopt,
          .scale = is_decimal ? column.scale : std::nullopt};
}

bool widens(Type from, Type to) {
  return (from == Type::int32 && to == Type::int64) ||
         (from == Type::float32 && to == Type::float64);
}

}  // namespace

const Field* Schema::find(int field_id) const {
  const auto found = std::ranges::find(fields, field_id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

Schema read_schema(const json::object& definition) {
  Schema schema{.id = definition.at("schema-id").to_number<int>(), .definition = definition};
  for (const json::value& entry : definition.at("fields").as_array()) {
    Field field{.column = {.name = std::string(entry.at("name").as_string())},
                .id = entry.at("id").to_number<int>(),
                .required = entry.at("required").as_bool()};
    (read_type(entry.at("type"), field) ? schema.fields : schema.alien_fields).push_back(field);
  }
  return schema;
}

json::object definition_of(const Field& field) {
  json::value type(item_type_text(field.column));
  if (field.column.array) {
    type = json::object{{"type", "list"},
                        {"element-id", field.item_id},
                        {"element", type},
                        {"element-required", false}};
  }
  return {
      {"id", field.id}, {"name", field.column.name}, {"required", field.required}, {"type", type}};
}

std::string type_text(const Column& type) {
  return type.array ? fmt::format("list<{}>", item_type_text(type)) : item_type_text(type);
}

Column usual_type(const Column& source) {
  Column column = bare_type(source);
  // Spark cannot read a table that has a `time`, and engines disagree about `uuid`.
  if (column.type == Type::time || column.type == Type::uuid) {
    column.type = Type::text;
  }
  return column;
}

std::optional<Column> type_to_hold(const Column& source, const Column& field) {
  const Column given = bare_type(source);
  Column holder = field;
  if (given.array != field.array) {
    return std::nullopt;
  }
  if (given.type == Type::decimal && field.type == Type::decimal) {
    holder.precision = std::max(*field.precision, *given.precision - *given.scale + *field.scale);
    const bool fits = *given.scale <= *field.scale && *holder.precision <= most_digits;
    return fits ? std::optional(holder) : std::nullopt;
  }
  if (widens(field.type, given.type)) {
    holder.type = given.type;
  }
  const bool fits =
      holder.type == given.type || holder.type == Type::text || widens(given.type, holder.type);
  return fits ? std::optional(holder) : std::nullopt;
}

std::string bound_bytes(const Scalar& value, const Column& type) {
  if (const auto* const bytes = std::get_if<std::string>(&value)) {
    return *bytes;
  }
  const Int128 number = std::get<Int128>(value);
  std::size_t width = sizeof(std::int64_t);
  if (type.type == Type::decimal) {
    for (width = 1; formats::number_in(formats::big_endian(number, width)) != number;) {
      ++width;
    }
    return formats::big_endian(number, width);
  }
  if (type.type == Type::int32 || type.type == Type::date) {
    width = sizeof(std::int32_t);
  }
  std::string bytes = formats::big_endian(number, type.type == Type::boolean ? 1 : width);
  std::ranges::reverse(bytes);
  return bytes;
}

}  // namespace sinkd::iceberg
