#include "connectors/mysql/source/catalog.hpp"

#include <mysql.h>
#include <re2/re2.h>

#include <set>

#include "connectors/mysql/values/tokens.hpp"
#include "connectors/sql/writing.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto reading_catalog = "read the catalog";

constexpr auto table_query = R"(
  SELECT TABLE_TYPE, ENGINE, coalesce(TRANSACTIONS, 'YES') = 'YES', TABLE_ROWS, DATA_LENGTH
  FROM information_schema.TABLES LEFT JOIN information_schema.ENGINES USING (ENGINE) )";

constexpr auto columns_query = R"(
  SELECT COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE = 'YES', CHARACTER_SET_NAME, COLLATION_NAME,
    COLUMN_KEY = 'PRI'
  FROM information_schema.COLUMNS {} ORDER BY ORDINAL_POSITION)";

constexpr auto unique_indexes_query = R"(
  SELECT INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS {} AND NON_UNIQUE = 0
  ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX)";

constexpr auto references_query = R"(
  SELECT TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME
  FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = {} AND REFERENCED_TABLE_NAME IS NOT NULL)";

/// The table that a shadow is named after; empty if it is none.
std::string shadowed_by(std::string_view name) {
  static const RE2 shadow("_+(.+?)_(?:gho|ghc|(?:[0-9]{14}_)?del|new|old)");
  std::string table;
  return name.starts_with('_') && RE2::FullMatch({name.data(), name.size()}, shadow, &table) ? table
                                                                                             : "";
}

std::string_view attribute_of(const MYSQL_FIELD& field, mariadb_field_attr_t which) {
  MARIADB_CONST_STRING text{};
  mariadb_field_attr(&text, &field, which);
  return {text.str, text.length};
}

/// MariaDB's JSON is text with a check, which only a result's description shows to every user.
Result<> note_json(Session& session, Facts& facts, Call& call) {
  std::vector<Declaration*> texts;
  for (Declaration& column : facts.columns) {
    if (column.type() == "longtext") {
      texts.push_back(&column);
    }
  }
  if (texts.empty() || !session.is_mariadb()) {
    return {};
  }
  const std::string names =
      joined(texts, ", ", [](const auto* it) { return identifier(it->name); });
  Result<> read = session.run("read " + name_of(facts.name),
                              fmt::format("SELECT {} FROM {} LIMIT 0", names, facts.from), call);
  for (std::size_t place = 0; read && place < texts.size(); ++place) {
    if (attribute_of(session.columns()[place], MARIADB_FIELD_ATTR_FORMAT_NAME) == "json") {
      texts[place]->refine({.kind = Kind::json});
    }
  }
  return read;
}

/// With no primary key, the server takes a unique index on columns that are NOT NULL for one.
std::vector<std::size_t> key_among(Answers& indexes, const Facts& facts,
                                   const std::vector<std::size_t>& marked) {
  std::map<std::string, std::vector<std::size_t>> by_index;
  for (Answer& row : indexes) {
    std::vector<std::size_t>& columns = by_index[row.text()];
    columns.push_back(std::ranges::find(facts.columns, row.text(), &Declaration::name) -
                      facts.columns.begin());
  }
  if (by_index.contains("PRIMARY") && std::ranges::is_permutation(by_index["PRIMARY"], marked)) {
    return by_index["PRIMARY"];
  }
  const auto found = std::ranges::find_if(
      by_index, [&](const auto& it) { return std::ranges::is_permutation(it.second, marked); });
  return found == by_index.end() ? marked : found->second;
}

std::string type_of_result(const MYSQL_FIELD& field, bool is_binary) {
  static const std::map<int, std::string_view> names{{MYSQL_TYPE_TINY, "tinyint"},
                                                     {MYSQL_TYPE_SHORT, "smallint"},
                                                     {MYSQL_TYPE_INT24, "mediumint"},
                                                     {MYSQL_TYPE_LONG, "int"},
                                                     {MYSQL_TYPE_LONGLONG, "bigint"},
                                                     {MYSQL_TYPE_YEAR, "year"},
                                                     {MYSQL_TYPE_FLOAT, "float"},
                                                     {MYSQL_TYPE_DOUBLE, "double"},
                                                     {MYSQL_TYPE_BIT, "bit"},
                                                     {MYSQL_TYPE_DATE, "date"},
                                                     {MYSQL_TYPE_TIME, "time"},
                                                     {MYSQL_TYPE_DATETIME, "datetime"},
                                                     {MYSQL_TYPE_TIMESTAMP, "timestamp"},
                                                     {MYSQL_TYPE_JSON, "json"},
                                                     {MYSQL_TYPE_GEOMETRY, "geometry"},
                                                     {MYSQL_TYPE_NULL, "longtext"},
                                                     {242, "vector"}};
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  for (const auto which : {MARIADB_FIELD_ATTR_FORMAT_NAME, MARIADB_FIELD_ATTR_DATA_TYPE_NAME}) {
    if (const std::string_view name = attribute_of(field, which); !name.empty()) {
      return std::string(name);
    }
  }
  if (field.type == MYSQL_TYPE_NEWDECIMAL) {
    const unsigned long signs = (field.decimals > 0 ? 1 : 0) + (is_unsigned ? 0 : 1);
    return fmt::format("decimal({},{})",
                       std::max<unsigned long>(field.length - signs, field.decimals),
                       field.decimals);
  }
  if (!names.contains(field.type)) {
    return is_binary ? "longblob" : "longtext";
  }
  const bool has_width = field.type == MYSQL_TYPE_BIT || field.type == MYSQL_TYPE_TINY;
  return fmt::format("{}({}){}", names.at(field.type),
                     has_width ? field.length : std::min(field.decimals, 6U),
                     is_unsigned ? " unsigned" : "");
}

}  // namespace

std::string where_table_is(const TableName& table) {
  return fmt::format("WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}", literal(table.schema),
                     literal(table.name));
}

Result<std::optional<Facts>> Facts::read(Session& session, const TableName& table, Call& call) {
  const std::string where = where_table_is(table);
  Result<Answer> head = session.ask_one(reading_catalog, table_query + where, call);
  Result<Answers> indexes =
      head ? session.ask(reading_catalog, fmt::format(unique_indexes_query, where), call)
           : fail(head.error());
  Result<Answers> columns =
      indexes ? session.ask(reading_catalog, fmt::format(columns_query, where), call) : indexes;
  if (!columns || columns->empty()) {
    return columns ? Result<std::optional<Facts>>() : fail(columns.error());
  }
  Facts facts{.name = table,
              .from = identifier(table),
              .type = head->text(),
              .engine = head->text(),
              .has_snapshots = head->flag(),
              .rows = head->number(),
              .bytes = head->number()};
  std::vector<std::size_t> marked;
  for (Answer& row : *columns) {
    std::string name = row.text();
    const std::string type = row.text();
    Declaration column = Declaration::parse(std::move(name), type);
    column.nullable = row.flag();
    column.charset = row.text();
    column.collation = row.text();
    if (row.flag() && !facts.computed()) {
      marked.push_back(facts.columns.size());
    }
    if (type.ends_with("*/")) {
      facts.unloggable.push_back(column.name);
    }
    facts.columns.push_back(std::move(column));
  }
  facts.key = key_among(*indexes, facts, marked);
  const Result<> noted = note_json(session, facts, call);
  call.moved("reading the catalog");
  return noted ? Result<std::optional<Facts>>(std::move(facts)) : fail(noted.error());
}

Result<Facts> Facts::of_query(Link& link, const sql::Query& query, Call& call) {
  // Without a limit of its own, a subquery's order does not count.
  std::string text = query.text.substr(0, query.text.find_last_not_of(" \t\r\n;") + 1);
  Tokens tokens(text);
  int depth = 0;
  bool has_limit = false;
  for (; !tokens.ended(); tokens.take()) {
    depth += static_cast<int>(tokens.at("(")) - static_cast<int>(tokens.at(")"));
    has_limit = has_limit || (depth == 0 && (tokens.at("limit") || tokens.at("fetch")));
  }
  Facts facts{.name = {.name = query.name},
              .from = fmt::format("({}\n{}) AS result", text,
                                  has_limit ? "" : "LIMIT 18446744073709551615")};
  const std::string doing = fmt::format("run the query '{}'", query.name);
  const Result<> described = link.control.run_all(
      doing, {"SET SESSION TRANSACTION READ ONLY", "SELECT * FROM " + facts.from + " LIMIT 0"},
      call);
  if (!described) {
    return fail(described.error());
  }
  for (const MYSQL_FIELD& field : link.control.columns()) {
    const Collation* const collation = link.charsets.collation(field.charsetnr);
    const bool is_binary = collation == nullptr || collation->charset == "binary";
    Declaration column = Declaration::parse(field.name, type_of_result(field, is_binary));
    if (!is_binary && (column.kind == Kind::text || column.kind == Kind::json)) {
      column.charset = collation->charset;
      column.collation = collation->name;
    }
    facts.columns.push_back(std::move(column));
  }
  return facts;
}

bool selects(const sql::Selection& selection, std::string_view schema, std::string_view table) {
  static const Names system{"mysql", "sys", "information_schema", "performance_schema"};
  return selection.takes(schema, table) && table != sql::progress_table_name &&
         ((!among(system, schema) && shadowed_by(table).empty()) || selection.names(schema, table));
}

bool is_shadow_of(const TableName& other, const TableName& table) {
  return other.schema == table.schema && shadowed_by(other.name) == table.name;
}

Result<std::vector<TableName>> list_tables(Session& session, const sql::Selection& selection,
                                           Call& call) {
  Result<Answers> rows = session.ask(reading_catalog, R"(
    SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')
    FROM information_schema.TABLES
    WHERE TABLE_SCHEMA NOT IN ('information_schema', 'performance_schema', 'sys'))",
                                     call);
  if (!rows) {
    return fail(rows.error());
  }
  std::vector<TableName> tables;
  for (Answer& row : *rows) {
    TableName table{.schema = row.text(), .name = row.text()};
    if (selects(selection, table.schema, table.name) &&
        (row.flag() || selection.names(table.schema, table.name))) {
      tables.push_back(std::move(table));
    }
  }
  std::ranges::sort(tables);
  return tables;
}

Result<std::vector<TableName>> parents_first(Session& session, const std::vector<TableName>& tables,
                                             Call& call) {
  std::map<TableName, std::set<TableName>> parents;
  std::set<std::string> schemas;
  for (const TableName& table : tables) {
    Result<Answers> rows =
        tables.size() > 1 && schemas.insert(table.schema).second
            ? session.ask(reading_catalog, fmt::format(references_query, literal(table.schema)),
                          call)
            : Answers();
    if (!rows) {
      return fail(rows.error());
    }
    for (Answer& row : *rows) {
      std::set<TableName>& of_child = parents[{.schema = table.schema, .name = row.text()}];
      of_child.insert({.schema = row.text(), .name = row.text()});
    }
  }
  std::set<TableName> left(tables.begin(), tables.end());
  std::vector<TableName> order;
  const std::function<void(const TableName&)> visit = [&](const TableName& table) {
    if (left.erase(table) > 0) {
      std::ranges::for_each(parents[table], std::cref(visit));
      order.push_back(table);
    }
  };
  std::ranges::for_each(tables, std::cref(visit));
  return order;
}

Errors missing_tables(const sql::Selection& selection, const std::vector<TableName>& tables) {
  Errors errors;
  for (const config::TablePattern& pattern : selection.tables) {
    const auto matches = [&](const TableName& it) { return pattern.matches(it.schema, it.name); };
    if (pattern.literal() && std::ranges::none_of(tables, matches)) {
      errors.push_back(
          lasting_error(fmt::format("the table {} does not exist, or the user has no right on it",
                                    printable(pattern.text())),
                        {"Check its name, in which letter case counts, or GRANT SELECT on it."}));
    }
  }
  return errors;
}

}  // namespace sinkd::mysql
