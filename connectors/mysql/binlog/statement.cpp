#include "connectors/mysql/binlog/statement.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <utility>

#include "connectors/mysql/binlog/bytes.hpp"
#include "connectors/mysql/values/tokens.hpp"

namespace sinkd::mysql {
namespace {

/// The variables that come up to the character set, each after its code.
void read_status(Bytes status, LoggedQuery& query) {
  enum Code : std::uint8_t {
    flags = 0,
    sql_mode = 1,
    auto_increment = 3,
    charset = 4,
    catalog = 6
  };
  constexpr std::uint64_t no_backslash_escapes = 1 << 20;
  while (!status.ended()) {
    const std::uint8_t code = status.byte();
    if (code == flags || code == auto_increment) {
      status.take(4);
    } else if (code == sql_mode) {
      query.has_escapes = (status.little(8) & no_backslash_escapes) == 0;
    } else if (code == catalog) {
      status.take(status.byte());
    } else {
      query.collation_id = code == charset ? status.little(2) : 0;
      return;
    }
  }
}

class StatementParser {
 public:
  explicit StatementParser(const LoggedQuery& query)
      : database_(query.database), tokens_(query.text, query.has_escapes) {}

  Statement parse() && {
    if (tokens_.skip("set") && tokens_.skip("statement")) {
      skip_past("for");
    }
    statement_.kind = take_any();
    return std::move(statement_);
  }

 private:
  using enum Statement::Kind;

  Statement::Kind take_any() {
    const std::string verb = boost::to_lower_copy(tokens_.take().text);
    if (verb == "begin" || verb == "commit") {
      return verb == "begin" ? begin : commit;
    }
    if (verb == "savepoint" || verb == "rollback") {
      const bool names_a_point = verb == "savepoint" || tokens_.skip("to");
      statement_.name = boost::to_lower_copy(tokens_.take().text);
      if (verb == "savepoint") {
        return savepoint;
      }
      return names_a_point ? rollback_to : rollback;
    }
    if (verb == "truncate") {
      tokens_.skip("table");
      take_table();
      return truncate;
    }
    if (among({"insert", "update", "delete", "replace", "load", "select", "do", "call", "with"},
              verb)) {
      return take_all_names();
    }
    using Taker = Statement::Kind (StatementParser::*)();
    static const std::map<std::string, Taker> takers{{"xa", &StatementParser::take_xa},
                                                     {"drop", &StatementParser::take_drop},
                                                     {"create", &StatementParser::take_create},
                                                     {"rename", &StatementParser::take_rename},
                                                     {"alter", &StatementParser::take_alter}};
    return takers.contains(verb) ? std::invoke(takers.at(verb), this) : other;
  }

  Statement::Kind take_xa() {
    static const std::map<std::string, Statement::Kind> kinds{
        {"start", begin}, {"end", xa_end}, {"commit", xa_commit}, {"rollback", xa_rollback}};
    const auto kind = kinds.find(boost::to_lower_copy(tokens_.take().text));
    while (!tokens_.ended()) {
      const Token token = tokens_.take();
      statement_.name += token.kind == Token::Kind::string ? '\'' + token.text + '\'' : token.text;
    }
    return kind == kinds.end() ? other : kind->second;
  }

  Statement::Kind take_drop() {
    const bool of_database = tokens_.skip("database") || tokens_.skip("schema");
    if (!of_database && !tokens_.skip("table") && !tokens_.skip("tables")) {
      return other;
    }
    skip_condition();
    if (of_database) {
      statement_.name = tokens_.take().text;
      return drop_database;
    }
    do {
      take_table();
    } while (tokens_.skip(","));
    return drop_tables;
  }

  Statement::Kind take_create() {
    const bool replaces = tokens_.skip("or") && tokens_.skip("replace");
    if (replaces && (tokens_.skip("database") || tokens_.skip("schema"))) {
      statement_.name = tokens_.take().text;
      return drop_database;
    }
    if (tokens_.at("definer") || tokens_.at("trigger")) {
      return take_trigger();
    }
    // With IF NOT EXISTS it is logged even if the table is there.
    if (!tokens_.skip("table") || tokens_.at("if")) {
      return other;
    }
    take_table();
    return create_table;
  }

  Statement::Kind take_trigger() {
    skip_past("trigger");
    take_table();
    const bool is_the_tools =
        std::exchange(statement_.tables, {}).front().name.starts_with("pt_osc_");
    skip_past("on");
    take_table();
    return is_the_tools ? feeds_shadow : other;
  }

  Statement::Kind take_rename() {
    if (!tokens_.skip("table") && !tokens_.skip("tables")) {
      return other;
    }
    skip_condition();
    do {
      take_table();
      skip_past("to");
      take_table();
    } while (tokens_.skip(","));
    return rename;
  }

  Statement::Kind take_alter() {
    tokens_.skip("online");
    bool loses_rows = tokens_.skip("ignore");
    if (!tokens_.skip("table")) {
      return other;
    }
    skip_condition();
    take_table();
    if (tokens_.skip("wait")) {
      tokens_.take();
    }
    tokens_.skip("nowait");
    do {
      loses_rows = take_action() || loses_rows;
      skip_clause();
    } while (tokens_.skip(","));
    return loses_rows ? moves_rows : alter;
  }

  /// Whether it adds or removes rows.
  bool take_action() {
    const std::string verb = boost::to_lower_copy(tokens_.take().text);
    if (among({"truncate", "exchange", "discard", "import"}, verb) ||
        ((verb == "drop" || verb == "convert") &&
         (tokens_.at("partition") || tokens_.at("table")))) {
      if (verb == "exchange" || verb == "convert") {
        skip_past("table");
        take_table();
      }
      return true;
    }
    const bool of_column = tokens_.skip("column");
    if (of_column || !names_no_column()) {
      take_edit(verb, of_column);
    }
    return false;
  }

  void take_edit(const std::string& verb, bool of_column) {
    skip_condition();
    if (verb == "rename" && !of_column) {
      tokens_.skip_any({"to", "as", "="});
      take_table();
    } else if (verb == "rename" || verb == "change") {
      Edit edit{.kind = Edit::Kind::rename, .column = tokens_.take().text};
      tokens_.skip("to");
      edit.value = tokens_.take().text;
      statement_.edits.push_back(std::move(edit));
    } else if (verb == "drop") {
      statement_.edits.push_back({.column = tokens_.take().text});
    } else if (verb == "alter" || verb == "modify") {
      const std::string column = tokens_.take().text;
      for (Edit& earlier : statement_.edits) {
        earlier.kind = earlier.kind >= Edit::Kind::add && boost::iequals(earlier.column, column)
                           ? Edit::Kind::add_computed
                           : earlier.kind;
      }
    } else if (verb == "add") {
      const bool is_list = tokens_.skip("(");
      do {
        take_new_column();
      } while (is_list && tokens_.skip(","));
      tokens_.skip(")");
    }
  }

  [[nodiscard]] bool names_no_column() const {
    constexpr std::array words{"index",    "key",     "primary", "unique",     "foreign",
                               "fulltext", "spatial", "check",   "constraint", "partition"};
    return std::ranges::any_of(words, [this](const char* word) { return tokens_.at(word); });
  }

  void take_new_column() {
    Edit edit{.kind = Edit::Kind::add, .column = tokens_.take().text};
    bool is_computed = tokens_.at("serial");
    bool is_required = false;
    std::optional<std::string> value = take_type();
    bool has_a_default = false;
    while (!at_end_of_clause()) {
      is_computed = is_computed || tokens_.at("auto_increment") || tokens_.at("as");
      is_required = is_required || tokens_.at("not") || tokens_.at("primary");
      if (!tokens_.skip("default")) {
        skip_term();
      } else if (!tokens_.skip("null")) {
        value = take_constant();
        has_a_default = true;
      }
    }
    if (is_computed || is_required || has_a_default) {
      edit.kind = value && !is_computed ? Edit::Kind::add_constant : Edit::Kind::add_computed;
      edit.value = value.value_or("");
    }
    statement_.edits.push_back(std::move(edit));
  }

  /// Returns what a column of that type gets if it is NOT NULL and has no default.
  std::optional<std::string> take_type() {
    const std::string type = boost::to_lower_copy(tokens_.take().text);
    if (type == "enum") {
      Tokens labels = tokens_;
      labels.take();
      return labels.take().text;
    }
    if (type.contains("char") || type.ends_with("text") || type == "set") {
      return "";
    }
    return type == "time" ? "00:00:00" : "0";
  }

  std::optional<std::string> take_constant() {
    if (tokens_.at("true") || tokens_.at("false")) {
      return tokens_.skip("true") ? "1" : "0";
    }
    std::string text;
    if (tokens_.peek().kind == Token::Kind::string || tokens_.skip("b")) {
      while (tokens_.peek().kind == Token::Kind::string) {
        text += tokens_.take().text;
      }
      return text;
    }
    text = tokens_.skip("-") ? "-" : "";
    while (tokens_.at(".") ||
           (tokens_.peek().kind == Token::Kind::word &&
            tokens_.peek().text.find_first_not_of("0123456789") == std::string::npos)) {
      text += tokens_.take().text;
    }
    const bool is_padded = text.size() > 1 && text[0] == '0' && text[1] != '.';
    const bool is_plain = !text.empty() && text != "-" && !text.ends_with('.') && !is_padded;
    return is_plain ? std::optional(text) : std::nullopt;
  }

  Statement::Kind take_all_names() {
    while (!tokens_.ended()) {
      if (tokens_.peek().kind == Token::Kind::sign) {
        tokens_.take();
      } else {
        take_table();
      }
    }
    return writes_rows;
  }

  void take_table() {
    TableName table{.schema = database_, .name = tokens_.take().text};
    if (tokens_.skip(".")) {
      table.schema = std::exchange(table.name, tokens_.take().text);
    }
    statement_.tables.push_back(std::move(table));
  }

  void skip_condition() {
    if (tokens_.skip("if")) {
      tokens_.skip_any({"not", "exists"});
    }
  }

  void skip_past(std::string_view word) {
    while (!tokens_.ended() && !tokens_.skip(word)) {
      tokens_.take();
    }
  }

  /// A token, or all within brackets.
  void skip_term() {
    int depth = 0;
    do {
      depth += static_cast<int>(tokens_.at("(")) - static_cast<int>(tokens_.at(")"));
      tokens_.take();
    } while (depth > 0 && !tokens_.ended());
  }

  [[nodiscard]] bool at_end_of_clause() const {
    return tokens_.ended() || tokens_.at(",") || tokens_.at(")");
  }

  void skip_clause() {
    while (!at_end_of_clause()) {
      skip_term();
    }
  }

  std::string database_;
  Tokens tokens_;
  Statement statement_;
};

}  // namespace

Result<LoggedQuery> LoggedQuery::read(const Event& event) {
  constexpr std::size_t load_header = 13;
  constexpr std::uint16_t thread_specific = 4;
  Bytes bytes(event.body);
  LoggedQuery query;
  bytes.take(8);
  const std::uint8_t database_size = bytes.byte();
  bytes.take(2);
  const std::uint64_t status_size = bytes.little(2);
  bytes.take(event.type == EventType::load_query ? load_header : 0);
  read_status(Bytes(bytes.take(status_size)), query);
  query.may_be_temporary = (event.flags & thread_specific) != 0;
  query.database = bytes.take(database_size);
  bytes.take(1);
  if (bytes.broken()) {
    return fail(damaged("a statement"));
  }
  Result<std::string> text =
      event.type == EventType::compressed_query ? inflate(bytes.rest()) : std::string(bytes.rest());
  if (!text) {
    return fail(text.error());
  }
  query.text = std::move(*text);
  return query;
}

Statement Statement::parse(const LoggedQuery& query) {
  // Nearly every transaction of MySQL has this one.
  return query.text == "BEGIN" ? Statement{.kind = Kind::begin} : StatementParser(query).parse();
}

}  // namespace sinkd::mysql
