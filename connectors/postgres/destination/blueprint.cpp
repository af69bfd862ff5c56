#include "connectors/postgres/destination/blueprint.hpp"

#include <limits>
#include <map>

#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/position.hpp"

namespace sinkd::postgres::into {
namespace {

using Field = Structure::Field;
using Part = Structure::Part;

/// For a column that no structure describes. What would need an extension or an enum is text.
std::string type_of(const Column& column) {
  static const std::map<Type, std::string_view> names{
      {Type::boolean, "boolean"},
      {Type::int16, "smallint"},
      {Type::int32, "integer"},
      {Type::int64, "bigint"},
      {Type::float32, "real"},
      {Type::float64, "double precision"},
      {Type::decimal, "numeric"},
      {Type::date, "date"},
      {Type::time, "time without time zone"},
      {Type::zoned_time, "time with time zone"},
      {Type::local_timestamp, "timestamp without time zone"},
      {Type::timestamp, "timestamp with time zone"},
      {Type::interval, "interval"},
      {Type::bytes, "bytea"},
      {Type::bits, "bit varying"},
      {Type::json, "json"},
      {Type::uuid, "uuid"},
  };
  const auto name = names.find(column.type);
  return fmt::format("{}{}", name == names.end() ? "text" : name->second, column.array ? "[]" : "");
}

/// A table that gains a row for each event takes only the columns' types.
Structure bare(const Structure& whole, const Table& table, const Settings& settings) {
  Structure structure{.database_id = whole.database_id,
                      .unix_microseconds = whole.unix_microseconds,
                      .selects = whole.selects};
  for (const Field& field : whole.fields) {
    if (field.generated.empty() ||
        std::ranges::count(table.columns, field.name, &Column::name) > 0) {
      structure.fields.push_back({.name = field.name,
                                  .number = field.number,
                                  .type = field.type,
                                  .collation = field.collation,
                                  .not_null = field.not_null && !settings.has_changes,
                                  .type_needs = field.type_needs});
    }
  }
  return structure;
}

/// The job's key becomes the primary key, unless one of the source's own indexes serves.
void add_key(Structure& structure, const Table& table) {
  if (table.key.empty() || std::ranges::any_of(structure.parts, &Part::is_key)) {
    return;
  }
  constexpr std::string_view primary = "PRIMARY KEY";
  std::string name = table.name + "_pkey";
  for (Part& part : structure.parts) {
    if (part.kind == Part::Kind::primary_key) {
      part.kind = Part::Kind::unique;
      part.definition.replace(0, primary.size(), "UNIQUE");
      name = table.name + "_key";
    }
  }
  const auto column = [&](std::size_t place) { return identifier(table.columns[place].name); };
  structure.parts.push_back(
      {.table = {.schema = table.schema, .name = table.name},
       .name = name,
       .kind = Part::Kind::primary_key,
       .definition = fmt::format("{} ({})", primary, joined(table.key, ", ", column)),
       .is_key = true});
}

/// A type, as the most that it holds before and after the point.
struct Room {
  std::string family;
  int whole = std::numeric_limits<int>::max();
  int fraction = std::numeric_limits<int>::max();
};

Room room_of(std::string_view type) {
  static const std::map<std::string_view, Room> plain{
      {"smallint", {"integer", 5, 0}}, {"integer", {"integer", 10, 0}},
      {"bigint", {"integer", 19, 0}},  {"real", {"float", 1, 0}},
      {"double precision", {"float"}}, {"text", {"character varying"}},
  };
  if (const auto known = plain.find(type); known != plain.end()) {
    return known->second;
  }
  const std::size_t open = type.find('(');
  const std::size_t close = type.find(')');
  if (open == std::string_view::npos || close == std::string_view::npos) {
    return {.family = std::string(type)};
  }
  const std::string_view sizes = type.substr(open + 1, close - open - 1);
  const std::size_t comma = std::min(sizes.find(','), sizes.size());
  const int fraction =
      parse_number<int>(sizes.substr(std::min(comma + 1, sizes.size()))).value_or(0);
  return {.family = fmt::format("{}{}", type.substr(0, open), type.substr(close + 1)),
          .whole = parse_number<int>(sizes.substr(0, comma)).value_or(0) - fraction,
          .fraction = fraction};
}

}  // namespace

Structure blueprint_of(const Table& table, const Settings& settings) {
  Structure structure = table.structure ? *table.structure : Structure();
  if (settings.appends) {
    structure = bare(structure, table, settings);
  }
  for (const Column& column : table.columns) {
    const bool marks_a_piece = settings.from_files && column.name == "partial";
    if (structure.find(column.name) == nullptr && !marks_a_piece) {
      structure.fields.push_back({.name = column.name,
                                  .type = type_of(column),
                                  .not_null = !column.nullable && !settings.has_changes});
    }
  }
  if (settings.marks_operations()) {
    structure.fields.push_back({.name = std::string(op_column), .type = "text", .not_null = true});
  }
  if (settings.uses_keys()) {
    add_key(structure, table);
  }
  return structure;
}

bool is_constant(const Field& field) {
  const std::string text = field.filled_unseen ? "" : field.expression;
  return text.starts_with('\'') ? text.find('(', text.rfind('\'')) == std::string::npos
                                : !text.empty() && !text.contains('(') && !text.contains("CURRENT");
}

bool widens(std::string_view from, std::string_view to) {
  const Room narrow = room_of(from);
  const Room wide = room_of(to);
  const bool pads = narrow.family == "bit";
  const bool related = (narrow.family == wide.family && !pads) ||
                       (narrow.family == "integer" && wide.family == "numeric");
  return from != to && related && narrow.whole <= wide.whole && narrow.fraction <= wide.fraction;
}

}  // namespace sinkd::postgres::into
