#include "connectors/sql/writing.hpp"

#include <fmt/core.h>

#include "core/model/placeholders.hpp"

namespace sinkd::sql {
namespace {

/// Splits at each dot outside double quotes. Empty if a quote is left open.
Names parts_of(std::string_view text) {
  Names parts(1);
  bool quoted = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (quoted && text.starts_with("\"\"")) {
      parts.back() += '"';
      text.remove_prefix(1);
    } else if (text.front() == '"') {
      quoted = !quoted;
    } else if (text.front() == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += text.front();
    }
  }
  return quoted ? Names() : parts;
}

TableName expanded(const TableName& pattern, std::string_view schema, std::string_view table) {
  const auto fill = [&](const std::string& part) {
    return expand(part, {{"{schema}", schema}, {"{table}", table}});
  };
  return {.schema = fill(pattern.schema), .name = fill(pattern.name)};
}

TableName read_table(const config::Value& value, const Writing::Dialect& dialect) {
  const Names parts = parts_of(value.text(dialect.usual_table));
  if (parts.empty() || parts.size() > 2 || among(parts, "")) {
    value.refuse("this is not a table's name",
                 "write SCHEMA.TABLE, with double quotes around a part that has a dot");
    return {};
  }
  TableName pattern{.schema = parts.size() == 2 ? parts.front() : dialect.usual_schema,
                    .name = parts.back()};
  const TableName shortest = expanded(pattern, "s", "t");
  if (shortest.full().find_first_of(std::string_view("{}\0", 3)) != std::string::npos) {
    value.refuse("only {schema} and {table} expand here", "correct the name");
  } else if (std::max(shortest.schema.size(), shortest.name.size()) > dialect.longest_name) {
    value.refuse(fmt::format("{} cannot hold a name this long", dialect.product),
                 fmt::format("use up to {} bytes for each part", dialect.longest_name));
  } else if (shortest.name == progress_table_name) {
    value.refuse("this is the table that holds the progress", "choose another name");
  }
  return pattern;
}

void refuse_other_destinations_keys(const config::JobEntry& entry,
                                    const Writing::Dialect& dialect) {
  std::vector<config::Value> values{entry.format, entry.csv, entry.debezium};
  for (const config::Override& it : entry.overrides) {
    values.insert(values.end(), {it.settings["topic"], it.settings["partition_by"]});
  }
  for (const config::Value& value : values) {
    if (value) {
      value.refuse(fmt::format("does not apply to a {} destination", dialect.product), "remove it");
    }
  }
}

}  // namespace

Writing Writing::read(const config::JobEntry& entry, const Dialect& dialect) {
  entry.into.allow_keys({"connection", "table", "if_not_empty"});
  refuse_other_destinations_keys(entry, dialect);
  const config::Value if_not_empty = entry.into["if_not_empty"];
  const bool from_files = !entry.source.system.empty() && !entry.source.has_tables;
  Writing settings{
      .dialect = dialect,
      .job = entry.name,
      .is_stream = entry.is_stream,
      .has_changes = entry.source.has_changes,
      .from_files = from_files,
      .skips_bad_records = entry.on_bad_record == OnBadRecord::skip,
      .appends = entry.envelope ? entry.envelope.keyword({"upsert", "append"}) == "append"
                                : from_files || entry.source.is_query,
      .if_not_empty = if_not_empty.keyword<IfNotEmpty>({{"fail", IfNotEmpty::fail},
                                                        {"append", IfNotEmpty::append},
                                                        {"truncate", IfNotEmpty::truncate},
                                                        {"upsert", IfNotEmpty::upsert}}),
      .table = read_table(entry.into["table"], dialect)};
  if (from_files && !settings.appends) {
    entry.envelope.refuse("a log line has no key to upsert by", "use `append`");
  }
  if (settings.if_not_empty == IfNotEmpty::upsert && (from_files || settings.marks_operations())) {
    if_not_empty.refuse("cannot replace rows in a table that gains one for each event",
                        "use `append` or `truncate`");
  }
  for (const auto& [tables, entries] : entry.overrides) {
    const config::Value table = entries["table"];
    settings.overrides.emplace_back(
        tables, table ? std::optional(read_table(table, dialect)) : std::nullopt);
  }
  return settings;
}

TableName Writing::target_of(const Table& source) const {
  const auto match = std::ranges::find_if(
      overrides, [&](const auto& it) { return it.first.matches(source.schema, source.name); });
  return expanded(match == overrides.end() ? table : match->second.value_or(table),
                  source.schema.empty() ? dialect.usual_schema : source.schema, source.name);
}

Way Writing::way_of(const Table& source) const {
  if (uses_keys() && !source.key.empty()) {
    return Way::keyed;
  }
  return has_changes && !appends ? Way::counted : Way::appended;
}

bool Writing::gives_up_on(std::span<const Row> rows, const Batch& batch, Written& written) const {
  // It stops at the first, or at the first after one that a user has let go.
  constexpr std::size_t most_refusals = 4;
  if (skips_bad_records || written.refusals.size() < most_refusals) {
    return false;
  }
  for (const Row& row : rows) {
    written.refusals.push_back({.row = static_cast<std::size_t>(&row - batch.rows.data()),
                                .reason = "it comes after too many rows that were refused"});
  }
  return true;
}

std::string Writing::reset_command(const std::string& source) const {
  return from_files ? fmt::format("`sinkd reset {} --yes`", job) : reset_table_command(job, source);
}

DestinationPlan Writing::plan(std::string system, std::string id_prefix) const {
  return {.system = std::move(system),
          .id_prefix = std::move(id_prefix),
          .fixed = {{"into.table", table.full()}, {"envelope", appends ? "append" : "upsert"}},
          .builds_tables = true,
          .longest_commit_interval = std::chrono::seconds(30)};
}

Error unknown_layout(const ErrorMaker& error, std::string_view table, std::string_view job,
                     std::string_view found) {
  const std::string rows = fmt::format("the progress of '{}' in {}", job, table);
  if (parse_number<int>(found) > 1) {
    return error(
        fmt::format("{} has format version {}, and this release reads version 1", rows, found),
        {"Run the newer release of sinkd that wrote it."});
  }
  return error(
      fmt::format("{} is corrupt: its `_format` is no version", rows),
      {"Restore those rows. Or delete them, and start over with `sinkd reset` or `--fresh`."});
}

}  // namespace sinkd::sql
