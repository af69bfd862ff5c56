#include "connectors/postgres/shape.hpp"

#include <fmt/core.h>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

/// Empty unless the table has them all.
std::vector<std::size_t> places_of(const Names& names, const Table& table) {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    const auto column = std::ranges::find(table.columns, name, &Column::name);
    if (column == table.columns.end()) {
      return {};
    }
    places.push_back(static_cast<std::size_t>(column - table.columns.begin()));
  }
  return places;
}

/// A partition may have its columns in another order than its table.
std::vector<std::size_t> fields_in_order(const Relation& relation, const Tracked& tracked) {
  std::vector<std::size_t> fields;
  while (fields.size() < relation.columns.size()) {
    fields.push_back(fields.size());
  }
  if (tracked.facts && relation.table != tracked.facts->oid) {
    std::ranges::sort(fields, {}, [&](std::size_t field) {
      const Attribute* const attribute = tracked.facts->find(relation.columns[field].name);
      return std::pair(attribute == nullptr ? -1 : attribute - tracked.facts->attributes.data(),
                       field);
    });
  }
  return fields;
}

std::vector<Shape::KeyPart> sort_key_of(const TableFacts& facts, const Table& table) {
  std::vector<Shape::KeyPart> key;
  for (const std::size_t column : places_of(facts.unique_key(), table)) {
    const Attribute& attribute = *facts.find(table.columns[column].name);
    key.push_back({.column = column, .type = attribute.base, .collation = attribute.collation});
  }
  return key;
}

std::string order_of(const Shape& shape, const Relation& relation) {
  Names parts;
  for (const Shape::KeyPart& part : shape.sort_key) {
    const Declaration& column = relation.columns[shape.fields[part.column]];
    parts.push_back(fmt::format("{} {} {}", column.name, column.type, part.collation));
  }
  if (shape.sort_key.empty()) {
    for (const std::size_t field : shape.fields) {
      const Declaration& column = relation.columns[field];
      parts.push_back(fmt::format("{} {} {}", column.name, column.type, column.modifier));
    }
  }
  return sha256(join_fields(parts)).substr(0, 16);
}

bool finds_rows(const Shape& shape, const Relation& relation, const Tracked& tracked) {
  const auto in_identity = [&](std::size_t column) -> bool {
    return relation.in_identity[shape.fields[column]];
  };
  const bool can_be_placed =
      tracked.record.cursor.stage == Cursor::Stage::done ||
      (!shape.sort_key.empty() &&
       std::ranges::all_of(shape.sort_key, in_identity, &Shape::KeyPart::column));
  return relation.full_identity || (!shape.table->key.empty() && can_be_placed &&
                                    std::ranges::all_of(shape.table->key, in_identity));
}

}  // namespace

Shape Shape::of(const Relation& relation, const Tracked& tracked, const Types& types,
                const Options& options, const std::string& database) {
  const TableRecord& record = tracked.record;
  const Choice& choice = options.choice_for(record.schema, record.name);
  Table table{
      .schema = record.schema, .name = record.name, .system = "postgres", .database = database};
  Shape shape;
  bool omits_values = false;
  for (const std::size_t field : fields_in_order(relation, tracked)) {
    const Declaration& declaration = relation.columns[field];
    if (!choice.takes(declaration.name)) {
      continue;
    }
    const Attribute* const now = tracked.facts ? tracked.facts->find(declaration.name) : nullptr;
    Column column =
        now && now->declaration == declaration ? now->column : types.column(declaration);
    column.nullable = tracked.seen_null.contains(column.name) ||
                      (now ? now->column.nullable : !among(record.key, column.name));
    omits_values = omits_values || (now && now->toastable && !relation.in_identity[field]);
    if (column.native_type == "money") {
      shape.money.push_back(table.columns.size());
    }
    shape.fields.push_back(field);
    table.columns.push_back(std::move(column));
  }
  table.key = places_of(record.key, table);
  if (tracked.facts) {
    shape.computed = tracked.facts->computed();
    shape.sort_key = sort_key_of(*tracked.facts, table);
    // If it is full by now, the old changes must still get through.
    if (omits_values && !tracked.facts->full_identity) {
      table.whole_rows_statement = full_identity_statements(*tracked.facts);
    }
  }
  const bool same = tracked.table && *tracked.table == table;
  shape.table = tracked.table;
  if (!same) {
    shape.table = std::make_shared<const Table>(std::move(table));
  }
  shape.order = order_of(shape, relation);
  shape.identifies = finds_rows(shape, relation, tracked);
  return shape;
}

Relation relation_of(const TableFacts& table, const Survey& survey) {
  Relation relation{.table = table.oid, .full_identity = table.full_identity};
  for (const Attribute& attribute : table.attributes) {
    if (survey.streams(attribute)) {
      relation.columns.push_back(attribute.declaration);
      relation.in_identity.push_back(table.full_identity ||
                                     among(table.identity, attribute.declaration.name));
    }
  }
  return relation;
}

}  // namespace sinkd::postgres
