#include "connectors/iceberg/settings.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/model/placeholders.hpp"

namespace sinkd::iceberg {
namespace {

using config::Value;

constexpr std::int64_t most_snapshots = 100'000;

/// Splits at each dot outside double quotes. Empty if a quote is left open.
std::vector<std::string> parts_of(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return quoted ? std::vector<std::string>() : parts;
}

Identifier expanded(Identifier pattern, std::string_view schema, std::string_view table) {
  const auto fill = [&](std::string& part) {
    part = expand(part, {{"{schema}", schema}, {"{table}", table}});
  };
  std::ranges::for_each(pattern.levels, fill);
  fill(pattern.name);
  return pattern;
}

Identifier read_table(const Value& value, const Connection& connection) {
  std::vector<std::string> parts = parts_of(value.text("{schema}.{table}"));
  if (parts.size() < 2 || std::ranges::count(parts, "") > 0) {
    value.refuse("this is not a namespace and a table's name", "write NAMESPACE.TABLE");
    return {};
  }
  Identifier pattern{.levels = {parts.begin(), parts.end() - 1}, .name = parts.back()};
  const std::string sample = expanded(pattern, "s", "t").text();
  if (sample.find_first_of(std::string_view("{}\0", 3)) != std::string::npos) {
    value.refuse("only {schema} and {table} expand here", "correct the name");
  } else if (pattern.levels == connection.progress_namespace) {
    value.refuse("this namespace holds the progress",
                 "choose another, here or in the connection's `progress_namespace`");
  }
  return pattern;
}

std::string unquoted(const std::string& name) {
  return name.size() > 2 && name.front() == '"' && name.back() == '"'
             ? name.substr(1, name.size() - 2)
             : name;
}

/// Takes Spark's plurals, and the size on either side of the column, as Trino has it last.
std::optional<Partitioner> parse_partitioner(const std::string& text) {
  static const RE2 call(
      R"re(\s*(\w+?)[sS]?\s*\(\s*(?:(\d+)\s*,\s*)?("[^"]+"|[^,()]+?)\s*(?:,\s*(\d+)\s*)?\)\s*)re");
  if (text.starts_with('"') || text.find_first_of("()") == std::string::npos) {
    return text.empty() ? std::nullopt : std::optional(Partitioner{.column = unquoted(text)});
  }
  std::string name;
  std::string size_before;
  std::string column;
  std::string size_after;
  if (!RE2::FullMatch(text, call, &name, &size_before, &column, &size_after) ||
      (!size_before.empty() && !size_after.empty())) {
    return std::nullopt;
  }
  std::ranges::transform(name, name.begin(), [](char it) { return static_cast<char>(it | 0x20); });
  const std::string size = size_before + size_after;
  const auto transform = Transform::read(size.empty() ? name : fmt::format("{}[{}]", name, size));
  if (!transform || transform->kind == Transform::Kind::nothing) {
    return std::nullopt;
  }
  return Partitioner{.column = unquoted(column), .transform = *transform};
}

bool overlap(const Partitioner& one, const Partitioner& other) {
  const auto by_time = [](const Partitioner& it) {
    return it.transform.kind >= Transform::Kind::year;
  };
  return one == other || (one.column == other.column && by_time(one) && by_time(other));
}

Partitioning read_partitioning(const Value& list) {
  Partitioning fields;
  for (const Value& item : list.list()) {
    const std::string text = item.text();
    const std::optional<Partitioner> field = parse_partitioner(text);
    if (!field) {
      item.refuse(
          fmt::format("'{}' is not a partition field", text),
          "write COLUMN, \"bucket(16, COLUMN)\", \"truncate(4, COLUMN)\", or \"day(COLUMN)\" "
          "with year, month, day or hour; in a list, each call needs its quotes");
    } else if (std::ranges::any_of(fields, [&](const auto& it) { return overlap(it, *field); })) {
      item.refuse("an earlier field partitions this column in the same way", "keep the finer one");
    } else {
      fields.push_back(*field);
    }
  }
  return fields;
}

/// What is not set stays as it is in `placement`.
Settings::Placement read_placement(const Value& section, const Connection& connection,
                                   Settings::Placement placement) {
  if (section["table"] || placement.table.levels.empty()) {
    placement.table = read_table(section["table"], connection);
  }
  if (section["partition_by"]) {
    placement.partition_by = read_partitioning(section["partition_by"]);
  }
  return placement;
}

std::optional<Retention> read_maintenance(const Value& value) {
  const Retention usual;
  if (!value.is_mapping()) {
    return value.boolean(true) ? std::optional(usual) : std::nullopt;
  }
  value.allow_keys({"keep_snapshots", "keep_for"});
  return Retention{.snapshots = static_cast<std::size_t>(value["keep_snapshots"].integer(
                       static_cast<std::int64_t>(usual.snapshots), 1, most_snapshots)),
                   .age = value["keep_for"].duration(usual.age)};
}

void refuse_other_destinations_keys(const config::JobEntry& entry) {
  std::vector<Value> values{entry.format, entry.csv, entry.debezium};
  std::ranges::transform(entry.overrides, std::back_inserter(values),
                         [](const config::Override& it) { return it.settings["topic"]; });
  for (const Value& value : values) {
    if (value) {
      value.refuse("does not apply to an Iceberg destination", "remove it");
    }
  }
}

}  // namespace

Settings Settings::read(const config::JobEntry& entry, const Connection& connection) {
  const Value& into = entry.into;
  into.allow_keys(
      {"connection", "table", "partition_by", "deletes", "maintenance", "if_not_empty"});
  refuse_other_destinations_keys(entry);
  const bool from_files = !entry.source.system.empty() && !entry.source.has_tables;
  Settings settings{
      .connection = connection,
      .has_changes = entry.source.has_changes,
      .has_snapshot = entry.start == Start::beginning,
      .appends = entry.envelope ? entry.envelope.keyword({"upsert", "append"}) == "append"
                                : from_files || entry.source.is_query,
      .chooses_keys = static_cast<bool>(entry.key),
      .copies_on_write = into["deletes"].keyword({"position", "copy_on_write"}) != "position",
      .if_not_empty =
          into["if_not_empty"].keyword<IfNotEmpty>({{"fail", IfNotEmpty::fail},
                                                    {"append", IfNotEmpty::append},
                                                    {"truncate", IfNotEmpty::truncate}}),
      .maintenance = read_maintenance(into["maintenance"]),
      .placement = read_placement(into, connection, {})};
  if (from_files && !settings.appends) {
    entry.envelope.refuse("a log line has no key to upsert by", "use `append`");
  }
  for (const auto& [tables, section] : entry.overrides) {
    settings.overrides.emplace_back(tables,
                                    read_placement(section, connection, settings.placement));
    settings.chooses_keys = settings.chooses_keys || static_cast<bool>(section["key"]);
  }
  return settings;
}

Settings::Placement Settings::placement_of(const Table& source) const {
  const auto match = std::ranges::find_if(
      overrides, [&](const auto& it) { return it.first.matches(source.schema, source.name); });
  Placement chosen = match == overrides.end() ? placement : match->second;
  chosen.table =
      expanded(chosen.table, source.schema.empty() ? "default" : source.schema, source.name);
  return chosen;
}

}  // namespace sinkd::iceberg
