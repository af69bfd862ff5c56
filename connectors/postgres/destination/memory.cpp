#include "connectors/postgres/destination/memory.hpp"

#include <fmt/core.h>

#include <utility>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/options.hpp"
#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres::into {
namespace {

/// Exactly `count` of them. The progress is sealed, so a damaged entry is caught before this.
Names fields_of(std::string_view text, std::size_t count) {
  Names fields = split_fields(text).value_or(Names());
  fields.resize(count);
  return fields;
}

}  // namespace

std::map<std::string, Memory> Memory::read(const Progress& defined) {
  std::map<std::string, Memory> memories;
  for (const auto& [key, value] : section(defined, "table/")) {
    if (key.substr(key.find('/') + 1) != "target") {
      continue;
    }
    const Names fields = fields_of(value, 6);
    Memory& memory = memories[fields[0]];
    memory = {.oid = parse_number<Oid>(fields[1]).value_or(0),
              .target = {.schema = fields[2], .name = fields[3]},
              .indexed = fields[4] == "indexed",
              .storage = fields[5]};
    for (const auto& [name, text] : section(defined, table_prefix(fields[0]) + "column/")) {
      const Names column = fields_of(text, 2);
      memory.columns[name] = {.number = parse_number<int>(column[0]).value_or(0),
                              .type = column[1]};
    }
  }
  return memories;
}

void Memory::write(const std::string& table, const Progress& defined, Delta& delta) const {
  const auto put = [&](const std::string& name, const Names& fields) {
    const std::string key = table_prefix(table) + name;
    const std::string value = join_fields(fields);
    if (const auto known = defined.find(key); known == defined.end() || known->second != value) {
      delta[key] = value;
    }
  };
  put("target", {table, std::to_string(oid), target.schema, target.name,
                 indexed ? "indexed" : "bare", storage});
  for (const auto& [name, column] : columns) {
    put("column/" + name, {std::to_string(column.number), column.type});
  }
}

std::map<std::string, MadePart> MadePart::read(const Progress& made, Oid table) {
  const std::string prefix = fmt::format("{}/", table);
  std::map<std::string, MadePart> parts;
  for (const auto& [key, value] : section(made, prefix)) {
    const Names fields = fields_of(value, 5);
    parts[prefix + key] = {
        .table = {.schema = fields[0], .name = fields[1]},
        .name = fields[2],
        .kind = static_cast<Structure::Part::Kind>(parse_number<int>(fields[3]).value_or(0)),
        .deferrable = fields[4] == "deferrable"};
  }
  return parts;
}

/// A part that the source defines anew under its old name is another part.
std::string MadePart::key(Oid table, const Structure::Part& part) {
  const std::string text =
      join_fields({part.table.full(), part.name, std::to_string(std::to_underlying(part.kind)),
                   part.definition});
  return fmt::format("{}/{}", table, sha256(text).substr(0, 16));
}

std::string MadePart::text() const {
  return join_fields({table.schema, table.name, name, std::to_string(std::to_underlying(kind)),
                      deferrable ? "deferrable" : "immediate"});
}

}  // namespace sinkd::postgres::into
