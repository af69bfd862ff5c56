#include "connectors/postgres/order.hpp"

#include <fmt/format.h>

#include <functional>

#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

/// A query, and the functions that a view calls, were written for the role's own path.
constexpr auto own_path_statement = R"(
  SELECT set_config(name, coalesce(nullif(reset_val, ''), 'pg_catalog') || {}, true)
  FROM pg_settings WHERE name = 'search_path';)";

template <typename Items, typename Spell>
std::string listed(const Items& items, Spell spell) {
  std::string list;
  for (const auto& item : items) {
    list += spell(item);
    list += ',';
  }
  return list.substr(0, list.size() - 1);
}

std::string column_name(const Shape& shape, std::size_t column) {
  return identifier(shape.table->columns[column].name);
}

/// With a cast, since a domain over an enum has no operators of its own.
std::string key_columns(const Shape& shape) {
  return listed(shape.sort_key, [&](const Shape::KeyPart& part) {
    return column_name(shape, part.column) + "::" + part.type.sql;
  });
}

std::string key_values(const Shape& shape, const Names& key) {
  auto value = key.begin();
  return listed(shape.sort_key, [&](const Shape::KeyPart& part) {
    return literal(*value++) + "::" + part.type.sql;
  });
}

std::string hash_expression(const Shape& shape) {
  return fmt::format("sha256(textsend(array_to_string(ARRAY[{}], ',')))",
                     listed(shape.table->columns, [](const Column& column) {
                       return fmt::format("format('%L', {})", identifier(column.name));
                     }));
}

std::string all_columns(const Shape& shape) {
  return listed(shape.table->columns, [](const Column& column) { return identifier(column.name); });
}

std::string after_key(const Shape& shape, const Names& key) {
  std::string condition = fmt::format("({}) > ({})", key_columns(shape), key_values(shape, key));
  for (const Shape::KeyPart& part : shape.sort_key) {
    condition += shape.unproven_key ? " OR " + column_name(shape, part.column) + " IS NULL" : "";
  }
  return condition;
}

}  // namespace

std::string search_path_statement(const Shape& shape) {
  std::string extensions;
  for (const Shape::KeyPart& part : shape.sort_key) {
    if (!part.type.extension_schema.empty()) {
      extensions += ", " + part.type.extension_schema;
    }
  }
  return shape.computed ? fmt::format(own_path_statement, literal(extensions))
                        : fmt::format("SET LOCAL search_path = pg_catalog{};", extensions);
}

std::string unordered_query(const Listing& table, const Shape& shape) {
  return fmt::format("SELECT {} FROM {}", all_columns(shape), table.own_rows_sql());
}

std::string ordered_query(const Listing& table, const Shape& shape, const Cursor& cursor) {
  const bool hashed = shape.sort_key.empty();
  const std::string order = hashed ? hash_expression(shape) : key_columns(shape);
  std::string extra;
  if (hashed) {
    extra = ',' + order;
  } else if (shape.unproven_key) {
    extra = fmt::format(", count(*) OVER (ORDER BY {} RANGE CURRENT ROW) > 1", order);
  }
  std::string condition = "true";
  if (cursor.stage == Cursor::Stage::partial) {
    condition =
        hashed ? order + " >= " + literal(cursor.last.front()) : after_key(shape, cursor.last);
  }
  return fmt::format("SELECT {}{} FROM {} WHERE {} ORDER BY {}", all_columns(shape), extra,
                     table.own_rows_sql(), condition, order);
}

std::string coverage_query(const Shape& shape, const Cursor& cursor,
                           const std::vector<Names>& keys) {
  int column = 1;
  const std::string typed = listed(shape.sort_key, [&](const Shape::KeyPart& part) {
    return fmt::format("column{}::{}{}", ++column, part.type.sql,
                       part.collation.empty() ? "" : " COLLATE " + part.collation);
  });
  int row = 0;
  const std::string rows = listed(
      keys, [&](const Names& key) { return fmt::format("({},{})", ++row, listed(key, literal)); });
  return fmt::format("SELECT ({}) <= ({}) FROM (VALUES {}) keys ORDER BY column1", typed,
                     key_values(shape, cursor.last), rows);
}

std::string lookup_query(const Listing& table, const Shape& shape, const Names& key,
                         const std::vector<std::size_t>& columns) {
  return fmt::format("SELECT {} FROM {} WHERE ({}) = ({})",
                     listed(columns, std::bind_front(column_name, std::cref(shape))),
                     table.own_rows_sql(), key_columns(shape), key_values(shape, key));
}

Names sort_key_in(const Shape& shape, Tuple tuple) {
  Names key;
  for (const Shape::KeyPart& part : shape.sort_key) {
    key.emplace_back(tuple[shape.fields[part.column]].text);
  }
  return key;
}

std::string hash_of(const Shape& shape, Tuple tuple) {
  return "\\x" + sha256(listed(shape.fields, [&](std::size_t field) {
           return tuple[field].kind == Field::Kind::text ? literal(tuple[field].text) : "NULL";
         }));
}

}  // namespace sinkd::postgres
