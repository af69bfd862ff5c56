#include "connectors/directory/connector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "connectors/directory/audit.hpp"
#include "connectors/directory/destination.hpp"
#include "connectors/directory/disk.hpp"
#include "connectors/directory/errors.hpp"
#include "connectors/directory/names.hpp"
#include "core/model/placeholders.hpp"

namespace sinkd::directory {
namespace {

using config::JobEntry;
using config::Value;
using formats::FileFormat;

constexpr auto id_prefix = "sinkd-";

bool has_schemas(const JobEntry& entry) {
  return entry.source.system.empty() || (entry.source.has_tables && !entry.source.is_query);
}

void check_schema_placeholder(const Value& value, const JobEntry& entry) {
  if (value.text().contains("{schema}") && !has_schemas(entry)) {
    value.refuse("{schema} applies only to a database's tables", "remove it");
  }
}

void read_directory(const JobEntry& entry, Settings& settings) {
  const Value value = entry.into["directory"].required();
  const std::string text = value.text();
  const std::string literal =
      expand(text, {{"{schema}", "_"}, {"{table}", "_"}, {"{date}", "_"}, {"{run_id}", "_"}});
  check_schema_placeholder(value, entry);
  if (literal.contains('{') || literal.contains('\0')) {
    value.refuse("this is not a path with known placeholders",
                 "use {schema}, {table}, {date} and {run_id}");
  } else if (text.contains("{run_id}") && !entry.is_stream) {
    value.refuse("{run_id} applies only to a stream", "remove it");
  }
  settings.root = value.path();
  if (const std::size_t brace = text.find('{'); brace != std::string::npos) {
    const std::size_t start = text.rfind('/', brace) + 1;
    if (std::ranges::count(Path(text.substr(start)), "..") > 0) {
      value.refuse("'..' cannot follow a placeholder", "remove it");
    }
    settings.root = (value.folder() / text.substr(0, start) / "").lexically_normal().parent_path();
    settings.branch = (Path(text.substr(start)) / "").lexically_normal().parent_path();
  }
}

std::vector<FolderOverride> read_overrides(const JobEntry& entry) {
  std::vector<FolderOverride> overrides;
  for (const auto& [tables, settings] : entry.overrides) {
    if (const Value topic = settings["topic"]) {
      topic.refuse("applies only to Kafka", "name the table's folder with `table`");
    }
    if (const Value partition_by = settings["partition_by"]) {
      partition_by.refuse("applies only to Iceberg", "remove it");
    }
    const Value table = settings["table"];
    const std::string name = table.text("{table}");
    check_schema_placeholder(table, entry);
    const std::string literal = expand(name, {{"{schema}", "_"}, {"{table}", "_"}});
    if (name.empty() || literal.contains('{') || safe_name(literal) != literal) {
      table.refuse("this cannot name a folder",
                   "use no slash and no leading dot; {schema} and {table} expand");
    }
    overrides.push_back({.tables = tables, .name = name});
  }
  return overrides;
}

bool read_escape_formulas(const JobEntry& entry, FileFormat format) {
  const Value inner = entry.into["csv"];
  if (inner && entry.csv) {
    inner.refuse("is set beside `into` too", "keep one of them");
  }
  const Value csv = inner ? inner : entry.csv;
  csv.allow_keys({"escape_formulas"});
  if (csv && format != FileFormat::csv && !entry.format.unknown()) {
    csv.refuse("applies only to `format: csv`", "remove it");
  }
  return csv["escape_formulas"].boolean(false);
}

formats::FileOptions read_encoding(const JobEntry& entry) {
  const auto format = entry.format.keyword<FileFormat>(
      {{"jsonl", FileFormat::jsonl}, {"csv", FileFormat::csv}, {"parquet", FileFormat::parquet}});
  if (entry.envelope.keyword({"append", "upsert", "debezium"}) != "append") {
    entry.envelope.refuse("a published file never changes, so its envelope is `append`",
                          "remove it: each change is a new row, with `_op`");
  }
  if (entry.debezium) {
    entry.debezium.refuse("does not apply to files", "remove it");
  }
  return {.format = format,
          .has_changes = entry.source.has_changes,
          .escape_formulas = read_escape_formulas(entry, format)};
}

void refuse_own_output(const JobEntry& entry, const Settings& settings, const Selects& selects) {
  const JobContext job{.name = entry.name, .progress_key = id_prefix + entry.name, .run_id = "1"};
  const Path example = settings.root / folder_of(settings, job, {.name = entry.name}, stamp_now()) /
                       file_name(job, stamp_now(), settings.encoding.name());
  if (entry.into["directory"] && selects(entry.from, example)) {
    entry.into["directory"].refuse("the job would read its own output",
                                   "choose another directory, or leave it out with `from.exclude`");
  }
}

Findings notes_on(const Settings& settings) {
  if (!settings.replaces || !settings.branch.contains("{run_id}")) {
    return {};
  }
  return {{.severity = Severity::warning,
           .text = fmt::format(
               "{}: each run has a new folder, so `replace` finds nothing to replace", system_name),
           .hints = {"Remove {run_id} from `directory`, or remove `if_not_empty`"}}};
}

DestinationPlan plan(const JobEntry& entry, const Selects& selects) {
  const Value& into = entry.into;
  if (!into["directory"] && (into["topic"] || into["table"])) {
    into["connection"].refuse("is missing",
                              "name the entry of 'connections' that is the destination");
    return {};
  }
  into.allow_keys({"connection", "directory", "if_not_empty", "csv"});
  Settings settings{
      .overrides = read_overrides(entry),
      .encoding = read_encoding(entry),
      .replaces = into["if_not_empty"].keyword<bool>({{"append", false}, {"replace", true}}),
      .is_load = entry.mode == Mode::load};
  read_directory(entry, settings);
  if (!entry.source.system.empty() && entry.source.connection.empty()) {
    refuse_own_output(entry, settings, selects);
  }
  // The root is left out, so that it can be moved together with the progress in it.
  return {.system = system_name,
          .place = settings.root,
          .id_prefix = id_prefix,
          .fixed = {{"directory", ".../" + settings.branch},
                    {"format", std::string(settings.encoding.name())}},
          .default_commit_interval = std::chrono::seconds(60),
          .notes = notes_on(settings),
          .make = [settings](const JobContext& job) { return make_destination(settings, job); },
          .audit = std::bind_front(make_audit, settings)};
}

}  // namespace

config::Endpoints endpoints(Selects selects) {
  return {.destination = [selects = std::move(selects)](
                             const JobEntry& entry) { return plan(entry, selects); },
          .connection = {.peek = peek, .release = release}};
}

}  // namespace sinkd::directory
