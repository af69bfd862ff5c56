#include "connectors/mysql/destination/target.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>

#include "connectors/mysql/source/link.hpp"
#include "connectors/mysql/structure/standard.hpp"

namespace sinkd::mysql {
namespace {

namespace json = boost::json;
using Index = Definition::Index;

/// What only the other flavour has becomes text.
void suit_server(Definition::Field& field, const Abilities& abilities) {
  Declaration& it = field.declaration;
  if (it.kind >= Kind::uuid && !abilities.is_mariadb) {
    field.type = "varchar(45)";
    field.expression.clear();
    it.kind = Kind::text;
    it.size = 45;
  }
  if (has_lost_labels(it)) {
    field.type = it.kind == Kind::set ? "text" : "varchar(255)";
    const Declaration text = Declaration::parse(it.name, field.type);
    it = {.name = it.name, .size = text.size, .extent = text.extent, .nullable = it.nullable};
    field.constant.reset();
  }
  const bool is_text =
      it.kind == Kind::text || it.kind == Kind::enumeration || it.kind == Kind::set;
  if (!is_text) {
    it.collation.clear();
  } else if (!abilities.collations.contains(it.collation)) {
    it.collation = abilities.exact_collation();
  }
}

/// The job's key becomes the primary key, unless one of the source's own indexes serves.
void add_key(Definition& definition, const Table& table) {
  Index key{.name = "PRIMARY", .is_unique = true};
  for (const std::size_t column : table.key) {
    key.parts.push_back({.column = table.columns[column].name});
    definition.fields[column].declaration.nullable = false;
  }
  auto& indexes = definition.indexes;
  const auto is_key = [&](const Index& it) {
    return it.is_unique && std::ranges::is_permutation(it.parts, key.parts, {},
                                                       &Index::Part::column, &Index::Part::column);
  };
  if (const auto serving = std::ranges::find_if(indexes, is_key); serving != indexes.end()) {
    key.parts = serving->parts;
    indexes.erase(serving);
  } else {
    make_indexable(definition, key);
  }
  for (Index& index : indexes) {
    index.name = index.name == "PRIMARY" ? "source_key" : index.name;
  }
  for (Definition::Field& field : definition.fields) {
    field.counts = field.counts && field.name() == key.parts.front().column;
  }
  indexes.insert(indexes.begin(), std::move(key));
}

/// The table's columns, in their order. A table that gains a row for each event takes only types.
Definition wanted_for(const Table& table, const Settings& settings, const Abilities& abilities) {
  const auto* const native =
      table.structure ? std::any_cast<Definition>(&table.structure->native) : nullptr;
  const Definition whole = native != nullptr ? *native : from_standard(table, abilities.is_mariadb);
  Definition wanted = settings.appends ? Definition() : whole;
  wanted.fields.clear();
  for (const Column& column : table.columns) {
    const Definition::Field& from = *whole.find(column.name);
    Definition::Field& field = wanted.fields.emplace_back(
        settings.appends ? Definition::Field{.declaration = from.declaration,
                                             .type = from.type,
                                             .number = from.number}
                         : from);
    field.declaration.nullable = field.declaration.nullable || settings.marks_operations();
    field.counts = field.counts && !table.key.empty();
  }
  if (settings.uses_keys() && !table.key.empty()) {
    add_key(wanted, table);
  }
  wanted.keep_only([&](const std::string& it) { return !settings.from_files || it != "partial"; },
                   table.full_name());
  if (settings.marks_operations()) {
    wanted.fields.push_back(
        {.declaration = Declaration::parse(std::string(op_column), "char(1)"), .type = "char(1)"});
  }
  for (Definition::Field& field : wanted.fields) {
    suit_server(field, abilities);
  }
  return wanted;
}

Memory memory_in(const json::value& it) {
  Memory memory{.target = {.schema = value_to<std::string>(it.at("schema")),
                           .name = value_to<std::string>(it.at("name"))},
                .storage = value_to<std::string>(it.at("storage"))};
  for (const auto& [name, column] : it.at("columns").as_object()) {
    memory.columns[name] = {.number = value_to<int>(column.at(0)),
                            .type = value_to<std::string>(column.at(1))};
  }
  return memory;
}

}  // namespace

Result<std::map<std::string, Memory>> Memory::read(const Progress& defined) {
  std::map<std::string, Memory> memories;
  for (const auto& [entry, text] : defined) {
    try {
      const json::value it = json::parse(text);
      memories[value_to<std::string>(it.at("source"))] = memory_in(it);
    } catch (const std::exception&) {
      return fail(lasting_error(fmt::format("the progress entry '{}' is damaged", entry),
                                {"Restore the progress, or begin again with `sinkd reset`."}));
    }
  }
  return memories;
}

std::string Memory::text(const std::string& source) const {
  json::object seen;
  for (const auto& [name, column] : columns) {
    seen[name] = json::array{column.number, column.type};
  }
  return serialize(json::object{{"source", source},
                                {"schema", target.schema},
                                {"name", target.name},
                                {"storage", storage},
                                {"columns", seen}});
}

Result<Abilities> Abilities::read(Session& session, Call& call) {
  const Result<std::string> instance = server_instance(session, call);
  const Result<Charsets> charsets =
      instance ? Charsets::read(session, call) : fail(instance.error());
  if (!charsets) {
    return fail(charsets.error());
  }
  return Abilities{
      .is_mariadb = session.is_mariadb(), .instance = *instance, .collations = charsets->names()};
}

Memory Target::remembered() const {
  Memory now = memory.value_or(Memory{.target = name});
  now.storage = table->structure ? table->structure->storage : "";
  for (const Definition::Field& field : wanted.fields) {
    const int number = field.number != 0 ? field.number : now.columns[field.name()].number;
    std::erase_if(now.columns,
                  [&](const auto& it) { return number != 0 && it.second.number == number; });
    now.columns[field.name()] = {.number = number, .type = field.type};
  }
  return now;
}

Result<bool> has_rows(Session& session, const TableName& table, Call& call) {
  const Result<Answers> rows =
      session.ask("look into " + name_of(table),
                  fmt::format("SELECT 1 FROM {} LIMIT 1", identifier(table)), call);
  return rows ? Result<bool>(!rows->empty()) : fail(rows.error());
}

Result<Site> Site::inspect(Session& session, const Settings& settings,
                           const ProgressTable& progress, const Tables& tables,
                           const Progress& defined, Call& call) {
  auto memories = Memory::read(defined);
  Result<Abilities> abilities = memories ? Abilities::read(session, call) : fail(memories.error());
  if (!abilities) {
    return fail(abilities.error());
  }
  Site site{.abilities = std::move(*abilities), .memories = std::move(*memories)};
  for (const TableRef& table : tables) {
    const TableName name = settings.target_of(*table);
    auto standing = Definition::read(session, name, call);
    const Result<bool> filled = standing && *standing ? has_rows(session, name, call) : false;
    if (!standing || !filled) {
      return fail(standing ? filled.error() : standing.error());
    }
    const auto memory = site.memories.find(table->full_name());
    site.targets.push_back(
        {.table = table,
         .name = name,
         .wanted = wanted_for(*table, settings, site.abilities),
         .standing = *standing,
         .memory = memory == site.memories.end() ? std::nullopt : std::optional(memory->second),
         .own = !*standing || !progress.own(Target::made_key(name)).empty(),
         .begins = std::ranges::none_of(site.memories,
                                        [&](const auto& it) { return it.second.target == name; }),
         .has_rows = *filled});
    for (const Index& index : standing->value_or(Definition()).indexes) {
      if (!progress.own(Target::index_key(name, index.name)).empty()) {
        site.targets.back().made_indexes.push_back(index.name);
      }
    }
  }
  return site;
}

}  // namespace sinkd::mysql
