#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "connectors/formats/unicode.hpp"
#include "connectors/mysql/structure/standard.hpp"
#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

using Part = Structure::Part;

std::string standard_name(const std::string& name) {
  return '"' + boost::replace_all_copy(name, "\"", "\"\"") + '"';
}

std::string standard_literal(const std::string& text) {
  return '\'' + boost::replace_all_copy(text, "'", "''") + '\'';
}

/// As PostgreSQL itself spells it.
std::string standard_type(const Declaration& declaration, const Column& column) {
  static const std::map<Type, std::string_view> names{
      {Type::boolean, "boolean"},
      {Type::int16, "smallint"},
      {Type::int32, "integer"},
      {Type::int64, "bigint"},
      {Type::float32, "real"},
      {Type::float64, "double precision"},
      {Type::decimal, "numeric({0},{1})"},
      {Type::date, "date"},
      {Type::local_timestamp, "timestamp({0}) without time zone"},
      {Type::timestamp, "timestamp({0}) with time zone"},
      {Type::interval, "interval"},
      {Type::bytes, "bytea"},
      {Type::bits, "bit({0})"},
      {Type::json, "json"},
      {Type::uuid, "uuid"}};
  if (declaration.kind == Kind::text && declaration.extent != Declaration::Extent::large &&
      declaration.size > 0) {
    return fmt::format("character varying({})", declaration.size);
  }
  const std::string_view name = names.contains(column.type) ? names.at(column.type) : "text";
  return fmt::format(fmt::runtime(name), column.precision.value_or(0), column.scale.value_or(0)) +
         (column.array ? "[]" : "");
}

void give_counter(const Definition& definition, const Table& table, Structure::Field& field) {
  const TableName name{.schema = table.schema,
                       .name = fmt::format("{}_{}_seq", table.name, field.name)};
  const bool is_integer = among({"smallint", "integer", "bigint"}, field.type);
  field.sequence = {.name = name,
                    .sql = "counter",
                    .type = is_integer ? field.type : "bigint",
                    .options = "INCREMENT 1"};
  if (definition.counter > 1 && definition.counter <= std::numeric_limits<std::int64_t>::max()) {
    field.sequence->last = static_cast<std::int64_t>(definition.counter - 1);
    field.sequence->last_is_taken = true;
  }
  (is_integer ? field.identity : field.expression) =
      is_integer ? "BY DEFAULT" : "nextval('counter'::regclass)";
}

Structure::Field standard_field(const Definition::Field& from, const Conventions& conventions,
                                const std::string& column_name, Names& left_behind) {
  const Column column = from.declaration.column(conventions);
  Structure::Field field{.name = from.name(),
                         .number = from.number,
                         .type = standard_type(from.declaration, column),
                         .not_null = !column.nullable,
                         .first_value = from.first_value,
                         .filled_unseen = from.filled_unseen,
                         .comment = from.comment};
  const auto constant =
      from.constant ? standard_value(*from.constant, from.declaration, conventions) : std::nullopt;
  if (constant || from.is_now) {
    field.expression = constant ? standard_literal(*constant) : "CURRENT_TIMESTAMP";
  } else if (from.constant || !from.expression.empty()) {
    left_behind.push_back("the default of " + column_name);
  }
  if (from.follows_updates) {
    left_behind.push_back("ON UPDATE of " + column_name);
  }
  if (!from.declaration.labels.empty()) {
    left_behind.push_back("the list of labels of " + column_name);
  }
  return field;
}

Part standard_index(const Definition::Index& index, const Definition& definition,
                    const Table& table) {
  const bool is_primary = index.name == "PRIMARY";
  const auto term = [&](const Definition::Index::Part& it) {
    const std::string name = standard_name(it.column);
    const bool is_cut =
        it.prefix > 0 && !index.is_unique &&
        definition.find(it.column)->declaration.extent == Declaration::Extent::large;
    return (is_cut ? fmt::format("substr({}, 1, {})", name, it.prefix) : name) +
           (it.descends && !is_primary ? " DESC" : "");
  };
  const auto key_name = [&](std::size_t place) { return table.columns[place].name; };
  const bool is_key =
      index.is_unique &&
      std::ranges::equal(index.parts, table.key, {}, &Definition::Index::Part::column, key_name);
  const Part::Kind other_kind = index.is_unique ? Part::Kind::unique_index : Part::Kind::index;
  return {.table = {.schema = table.schema, .name = table.name},
          .name = fmt::format("{}_{}", table.name, is_primary ? "pkey" : index.name),
          .kind = is_primary ? Part::Kind::primary_key : other_kind,
          .definition = fmt::format("{} ({})", is_primary ? "PRIMARY KEY" : "USING btree",
                                    joined(index.parts, ", ", term)),
          .is_key = is_key};
}

Part standard_foreign_key(const Definition::ForeignKey& key, const Table& table) {
  const std::string referenced = standard_name(key.referenced.name);
  return {.table = {.schema = table.schema, .name = table.name},
          .name = key.name,
          .kind = Part::Kind::foreign_key,
          .definition = fmt::format("FOREIGN KEY ({}) REFERENCES {}({}){}",
                                    joined(key.columns, ", ", standard_name), referenced,
                                    joined(key.referenced_columns, ", ", standard_name), key.rules),
          .referenced = key.referenced,
          .referenced_sql = referenced,
          .referenced_columns = key.referenced_columns};
}

}  // namespace

std::optional<std::string> standard_value(const std::string& text, const Declaration& declaration,
                                          const Conventions& conventions) {
  const Kind kind = declaration.kind;
  const bool is_number =
      !text.empty() && text.find_first_not_of("-.0123456789") == std::string::npos;
  const bool is_simple = kind == Kind::text || kind == Kind::enumeration || kind == Kind::set ||
                         kind == Kind::json || (kind <= Kind::float64 && is_number) ||
                         (kind == Kind::date && text.size() == 10) ||
                         (kind == Kind::time && text.size() >= 8) ||
                         ((kind == Kind::datetime || kind == Kind::timestamp) && text.size() >= 19);
  std::string value;
  const bool is_fine = is_simple && formats::is_utf8(text) && !text.contains('\0') &&
                       append_converted(value, text, declaration,
                                        declaration.column(conventions).type) == Converted::value;
  return is_fine ? std::optional(value) : std::nullopt;
}

Structure to_standard(const Definition& definition, const Table& table,
                      const Conventions& conventions) {
  Structure structure{.comment = definition.comment,
                      .triggers = definition.triggers,
                      .left_behind = definition.left_behind};
  Names& left = structure.left_behind;
  const std::string name = table.full_name();
  for (const Definition::Field& field : definition.fields) {
    structure.fields.push_back(
        standard_field(field, conventions, fmt::format("{}.{}", name, field.name()), left));
    if (field.counts) {
      give_counter(definition, table, structure.fields.back());
    }
    if (const std::string what = "the collations of " + name + ", which ignore letter case";
        field.declaration.collation.ends_with("_ci") && !among(left, what)) {
      left.push_back(what);
    }
  }
  for (const Definition::Index& index : definition.indexes) {
    const auto is_json = [&](const auto& it) {
      return definition.find(it.column)->declaration.kind == Kind::json;
    };
    if (index.special.empty() && std::ranges::none_of(index.parts, is_json)) {
      structure.parts.push_back(standard_index(index, definition, table));
    } else {
      left.push_back(fmt::format("{} index {} of {}",
                                 index.special.empty() ? "JSON" : index.special, index.name, name));
    }
  }
  for (const Definition::ForeignKey& key : definition.foreign_keys) {
    structure.parts.push_back(standard_foreign_key(key, table));
  }
  return structure;
}

}  // namespace sinkd::mysql
