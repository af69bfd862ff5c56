#include "connectors/postgres/destination/script.hpp"

#include "connectors/postgres/destination/sql.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres::into {
namespace {

/// Within the longest name, and cut between two characters.
std::string with_digest(std::string_view name, std::string_view of) {
  const std::string suffix = '_' + sha256(of).substr(0, 8);
  std::size_t size = std::min(name.size(), longest_name - suffix.size());
  while (size > 0 && size < name.size() && utf8_length(name.substr(size)) == 0) {
    --size;
  }
  return std::string(name.substr(0, size)) + suffix;
}

}  // namespace

void Script::alter(const TableName& table, const std::string& actions, std::string hint) {
  if (!actions.empty()) {
    const std::string statement = fmt::format("ALTER TABLE {} {}", sql(table), actions);
    add({.doing = "run " + statement, .sql = statement, .hint = std::move(hint)});
  }
}

void Script::comment(const std::string& object, const std::string& text) {
  if (!text.empty()) {
    add({.doing = "comment on " + object,
         .sql = fmt::format("COMMENT ON {} IS {}", object, literal(text))});
  }
}

void Script::supply_schema(const std::string& schema) {
  if (!schema.empty() && site_.schemas.emplace(schema, Names{"USAGE", "CREATE"}).second) {
    add({.doing = "create the schema " + schema,
         .sql = "CREATE SCHEMA IF NOT EXISTS " + identifier(schema)});
  }
}

bool Script::supply(const Structure::Needs& needs, const std::string& user) {
  if (const Structure::Need* const lacking = site_.lacking(needs)) {
    leave(fmt::format("{}, which needs the {}", user, lacking->description()));
    return false;
  }
  for (const auto& need : needs) {
    if (!std::exchange(site_.stock.at(need->description()).present, true)) {
      supply(need->needs, user);
      supply_schema(need->schema);
      add({.doing = "create the " + need->description(), .sql = need->creation});
    }
  }
  return true;
}

std::string Script::reserve(const TableName& wish, const Target& target) {
  TableName name = wish;
  while (!site_.relations.emplace(name, 1).second) {
    name.name = with_digest(wish.name, target.name.full() + name.name);
  }
  return name.name;
}

TableName relocated(const TableName& original, const Target& target) {
  const TableName source = target.source();
  if (source == target.name) {
    return original;
  }
  if (original == source) {
    return target.name;
  }
  std::string name = original.name;
  if (name.starts_with(source.name)) {
    name.replace(0, source.name.size(), target.name.name);
  } else if (source.name != target.name.name) {
    name = target.name.name + '_' + name;
  }
  return {.schema = target.name.schema,
          .name = name.size() > longest_name ? with_digest(name, name) : name};
}

}  // namespace sinkd::postgres::into
