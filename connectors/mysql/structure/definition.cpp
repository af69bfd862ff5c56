#include "connectors/mysql/structure/definition.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "connectors/mysql/source/catalog.hpp"
#include "connectors/mysql/values/tokens.hpp"

namespace sinkd::mysql {
namespace {

// In each, {0} is a condition on the table, {1} is its schema and {2} its name.
constexpr auto head_query = R"(
  SELECT TABLE_TYPE <> 'VIEW', coalesce(TRANSACTIONS, 'NO') = 'YES', CREATE_TIME, TABLE_COMMENT,
    AUTO_INCREMENT, CREATE_OPTIONS LIKE '%partitioned%'
  FROM information_schema.TABLES LEFT JOIN information_schema.ENGINES USING (ENGINE) {0})";

constexpr auto fields_query = R"(
  SELECT COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE = 'YES', CHARACTER_SET_NAME, COLLATION_NAME,
    COLUMN_DEFAULT, EXTRA, COLUMN_COMMENT
  FROM information_schema.COLUMNS {0} ORDER BY ORDINAL_POSITION)";

constexpr auto indexes_query = R"(
  SELECT INDEX_NAME, NON_UNIQUE = 0, INDEX_TYPE, COLUMN_NAME, SUB_PART, COLLATION = 'D'
  FROM information_schema.STATISTICS {0} ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX)";

constexpr auto foreign_keys_query = R"(
  SELECT CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, COLUMN_NAME, REFERENCED_COLUMN_NAME
  FROM information_schema.KEY_COLUMN_USAGE {0} AND REFERENCED_TABLE_NAME IS NOT NULL
  ORDER BY CONSTRAINT_NAME, ORDINAL_POSITION)";

constexpr auto rules_query = R"(
  SELECT CONSTRAINT_NAME, UPDATE_RULE, DELETE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS
  WHERE CONSTRAINT_SCHEMA = {1} AND TABLE_NAME = {2})";

constexpr auto others_query = R"(
  SELECT 'trigger', TRIGGER_NAME FROM information_schema.TRIGGERS
  WHERE EVENT_OBJECT_SCHEMA = {1} AND EVENT_OBJECT_TABLE = {2}
  UNION ALL SELECT 'check', CONSTRAINT_NAME FROM information_schema.TABLE_CONSTRAINTS {0}
    AND CONSTRAINT_TYPE = 'CHECK')";

/// MariaDB gives it as SQL. MySQL gives a constant bare, and an expression with its quotes escaped.
void read_default(const std::string& text, bool is_sql, bool is_mariadb, Definition::Field& field) {
  const Kind kind = field.declaration.kind;
  Tokens tokens(text);
  const Token first = tokens.take();
  const bool is_bare_number = text.find_first_not_of("-+.e0123456789") == std::string::npos;
  if (field.declaration.has_a_date() && boost::iequals(first.text, "current_timestamp") &&
      first.kind == Token::Kind::word && text.find_first_of("+-") == std::string::npos &&
      kind != Kind::date) {
    field.is_now = true;
  } else if (kind == Kind::bit || (kind == Kind::binary && !is_sql && text.starts_with("0x"))) {
    field.expression = text;
  } else if (!is_sql || is_bare_number) {
    field.constant = text;
  } else if (first.kind == Token::Kind::string && tokens.ended()) {
    field.constant = first.text;
  } else if (text != "NULL") {
    field.expression = '(' + (is_mariadb ? text : boost::replace_all_copy(text, "\\'", "'")) + ')';
  }
}

class DefinitionReader {
 public:
  DefinitionReader(const TableName& table, bool is_mariadb)
      : table_(name_of(table)), is_mariadb_(is_mariadb) {}

  void take_head(Answer& row) {
    it.is_table = row.flag();
    it.has_transactions = row.flag();
    it.created_at = row.text();
    it.comment = row.text();
    it.counter = row.number();
    if (row.flag()) {
      it.left_behind.push_back("the partitioning of " + table_);
    }
  }

  void take_field(Answer& row) {
    std::string name = row.text();
    Definition::Field& field = it.fields.emplace_back();
    field.type = row.text();
    field.type.resize(std::min(field.type.size(), field.type.ends_with("*/")
                                                      ? field.type.rfind(" /*")
                                                      : std::string::npos));
    field.declaration = Declaration::parse(std::move(name), field.type);
    field.declaration.nullable = row.flag();
    field.declaration.charset = row.text();
    field.declaration.collation = row.text();
    const std::optional<std::string> usual = row.nullable_text();
    const std::string extra = row.text();
    field.comment = row.text();
    field.follows_updates = boost::icontains(extra, "on update");
    field.counts = extra.contains("auto_increment");
    field.is_generated = extra.contains(" GENERATED");
    if (usual) {
      read_default(*usual, is_mariadb_ || extra.contains("DEFAULT_GENERATED"), is_mariadb_, field);
    }
    if (field.is_generated) {
      it.left_behind.push_back(
          fmt::format("what generates {}.{}, whose values are copied", table_, field.name()));
    }
  }

  void take_index_part(Answer& row) {
    const Definition::Index index{
        .name = row.text(), .is_unique = row.flag(), .special = row.text()};
    if (it.indexes.empty() || it.indexes.back().name != index.name) {
      it.indexes.push_back(index);
      it.indexes.back().special =
          among({"FULLTEXT", "SPATIAL", "VECTOR"}, index.special) ? index.special : "";
    }
    it.indexes.back().parts.push_back(
        {.column = row.text(), .prefix = row.number<int>(), .descends = row.flag()});
  }

  void take_foreign_key_part(Answer& row) {
    const Definition::ForeignKey key{.name = row.text(),
                                     .referenced = {.schema = row.text(), .name = row.text()}};
    if (it.foreign_keys.empty() || it.foreign_keys.back().name != key.name) {
      it.foreign_keys.push_back(key);
    }
    it.foreign_keys.back().columns.push_back(row.text());
    it.foreign_keys.back().referenced_columns.push_back(row.text());
  }

  void take_rules(Answer& row) {
    const auto key = std::ranges::find(it.foreign_keys, row.text(), &Definition::ForeignKey::name);
    for (const char* const event : {"UPDATE", "DELETE"}) {
      if (const std::string rule = row.text();
          key != it.foreign_keys.end() && among({"CASCADE", "SET NULL"}, rule)) {
        key->rules += fmt::format(" ON {} {}", event, rule);
      }
    }
  }

  void take_other(Answer& row) {
    const std::string kind = row.text();
    const std::string name = row.text();
    it.left_behind.push_back(fmt::format("{} {} of {}", kind, name, table_));
    if (kind == "trigger") {
      it.triggers.push_back(name);
    }
  }

  Definition it;

 private:
  std::string table_;
  bool is_mariadb_;
};

}  // namespace

Result<std::optional<Definition>> Definition::read(Session& session, const TableName& table,
                                                   Call& call) {
  using Reader = DefinitionReader;
  Reader reader(table, session.is_mariadb());
  for (const auto& [query, take] : {std::pair(fields_query, &Reader::take_field),
                                    {head_query, &Reader::take_head},
                                    {indexes_query, &Reader::take_index_part},
                                    {foreign_keys_query, &Reader::take_foreign_key_part},
                                    {rules_query, &Reader::take_rules},
                                    {others_query, &Reader::take_other}}) {
    Result<Answers> rows = session.ask("read the definition of " + name_of(table),
                                       fmt::format(fmt::runtime(query), where_table_is(table),
                                                   literal(table.schema), literal(table.name)),
                                       call);
    if (!rows) {
      return fail(rows.error());
    }
    std::ranges::for_each(*rows, std::bind_front(take, &reader));
    if (reader.it.fields.empty()) {
      return std::nullopt;
    }
  }
  call.moved("reading the tables' definitions");
  return std::move(reader.it);
}

const Definition::Field* Definition::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& it) { return boost::iequals(it.name(), name); });
  return found == fields.end() ? nullptr : &*found;
}

void Definition::keep_only(const std::function<bool(const std::string&)>& is_kept,
                           const std::string& table) {
  std::erase_if(fields, [&](const Field& it) { return !is_kept(it.name()); });
  const auto stays = [this](const std::string& column) { return find(column) != nullptr; };
  const auto leave = [&](bool goes, std::string_view kind, const std::string& name) {
    if (goes) {
      left_behind.push_back(
          fmt::format("{} {} of {}, which is on more than copied columns", kind, name, table));
    }
    return goes;
  };
  std::erase_if(indexes, [&](const Index& it) {
    return leave(!std::ranges::all_of(it.parts, stays, &Index::Part::column), "index", it.name);
  });
  std::erase_if(foreign_keys, [&](const ForeignKey& it) {
    return leave(!std::ranges::all_of(it.columns, stays), "foreign key", it.name);
  });
}

Result<std::string> server_instance(Session& session, Call& call) {
  Result<Answer> row = session.ask_one("identify the server",
                                       "SELECT @@hostname, @@port, @@server_id, @@datadir", call);
  return row ? Result<std::string>(
                   joined(Names{row->text(), row->text(), row->text(), row->text()}, "/"))
             : fail(row.error());
}

}  // namespace sinkd::mysql
