#include "connectors/postgres/types.hpp"

#include <fmt/format.h>

namespace sinkd::postgres {
namespace {

/// An array whose elements are not set off by commas stays text.
constexpr auto types_query = R"(
  WITH RECURSIVE wanted(oid) AS (
    SELECT unnest('{{{}}}'::oid[])
    UNION SELECT unnest(ARRAY[t.typbasetype, t.typelem]) FROM pg_type t JOIN wanted USING (oid))
  SELECT t.oid, t.typname, t.typtype, t.typbasetype, t.typtypmod,
         CASE WHEN t.typoutput = 'array_out'::regproc AND t.typdelim = ',' THEN t.typelem END,
         format_type(t.oid, -1),
         CASE WHEN t.typtype = 'b' THEN nullif(t.typnamespace::regnamespace::text, 'pg_catalog') END,
         CASE WHEN NOT has_schema_privilege(t.typnamespace, 'USAGE') THEN t.typnamespace::regnamespace END,
         e.enumlabel
  FROM pg_type t LEFT JOIN pg_enum e ON e.enumtypid = t.oid
  WHERE t.oid = ANY (ARRAY(SELECT oid FROM wanted)) ORDER BY t.oid, e.enumsortorder)";

Type type_named(std::string_view name) {
  static const std::map<std::string_view, Type> types{
      {"bool", Type::boolean},
      {"int2", Type::int16},
      {"int4", Type::int32},
      {"int8", Type::int64},
      {"oid", Type::int64},
      {"float4", Type::float32},
      {"float8", Type::float64},
      {"numeric", Type::decimal},
      {"money", Type::decimal},
      {"date", Type::date},
      {"time", Type::time},
      {"timetz", Type::zoned_time},
      {"timestamp", Type::local_timestamp},
      {"timestamptz", Type::timestamp},
      {"interval", Type::interval},
      {"bytea", Type::bytes},
      {"bit", Type::bits},
      {"varbit", Type::bits},
      {"json", Type::json},
      {"jsonb", Type::json},
      {"xml", Type::xml},
      {"uuid", Type::uuid},
      {"hstore", Type::map},
      {"ltree", Type::label_path},
      {"tsvector", Type::search_vector},
      {"point", Type::point},
      {"vector", Type::vector},
  };
  const auto found = types.find(name);
  return found == types.end() ? Type::text : found->second;
}

void apply_modifier(Column& column, int modifier) {
  switch (column.type) {
    case Type::decimal: {
      // After a header of 4: the precision in the upper half, a signed scale in the lowest 11 bits.
      const int packed = modifier - 4;
      column.precision = packed >> 16;
      column.scale = ((packed & 0x7ff) ^ 0x400) - 0x400;
      break;
    }
    case Type::time:
    case Type::zoned_time:
    case Type::local_timestamp:
    case Type::timestamp:
    case Type::bits:
      column.precision = modifier;
      break;
    default:
      break;
  }
}

}  // namespace

Result<Types> Types::load(Session& session, const std::set<Oid>& oids, Call& call) {
  Result<Answers> rows =
      session.ask("read the types", fmt::format(types_query, fmt::join(oids, ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  Types types;
  for (Answer& row : *rows) {
    const Oid oid = row.oid();
    const Entry entry{
        .name = row.text(),
        .kind = row.letter(),
        .underlying = row.oid(),
        .modifier = row.number(),
        .element = row.oid(),
        .base = {.sql = row.text(), .extension_schema = row.text(), .closed_schema = row.text()}};
    Entry& known = types.entries_.emplace(oid, entry).first->second;
    if (std::optional<std::string> label = row.nullable_text()) {
      known.labels.push_back(std::move(*label));
    }
  }
  return types;
}

const Types::Entry& Types::beneath_domains(Oid type, int& modifier) const {
  static const Entry unknown{.name = "text", .base = {.sql = "text"}};
  auto entry = entries_.find(type);
  while (entry != entries_.end() && entry->second.kind == 'd') {
    modifier = modifier < 0 ? entry->second.modifier : modifier;
    entry = entries_.find(entry->second.underlying);
  }
  return entry == entries_.end() ? unknown : entry->second;
}

Column Types::column(const Declaration& declaration) const {
  int modifier = declaration.modifier;
  const Entry& outer = beneath_domains(declaration.type, modifier);
  const Entry& type = outer.element == 0 ? outer : beneath_domains(outer.element, modifier);
  Column column{.name = declaration.name, .array = outer.element != 0, .labels = type.labels};
  if (type.kind == 'e') {
    column.type = Type::enumeration;
  } else if (type.kind == 'b') {
    column.type = type_named(type.name);
  }
  // A user's own type may be called `money` too.
  column.native_type = type.kind == 'b' ? type.name : type.base.sql;
  if (column.native_type == "money") {
    column.scale = 2;
  } else if (modifier >= 0) {
    apply_modifier(column, modifier);
  }
  return column;
}

Types::Base Types::base(Oid type) const {
  int modifier = -1;
  return beneath_domains(type, modifier).base;
}

Cell money_as_decimal(Cell cell, bool array, std::string& bytes) {
  Cell decimal{.offset = cell.offset};
  bool within_value = !array;
  for (const char letter : std::string_view(bytes).substr(cell.offset, cell.size)) {
    within_value = within_value != (letter == '"');
    if (letter != '$' && letter != '"' && (letter != ',' || !within_value)) {
      bytes[decimal.offset + decimal.size++] = letter;
    }
  }
  return decimal;
}

}  // namespace sinkd::postgres
