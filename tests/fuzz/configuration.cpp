// sinkd.yaml, and a file in sinkd.d if there is a second piece, read with the real connectors.

#include "config/configuration.hpp"

#include <re2/re2.h>

#include <cstdlib>

#include "config/tree.hpp"
#include "core/model/text.hpp"
#include "daemon/service/connectors.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::configuration {
namespace {

using namespace config;
namespace fs = std::filesystem;

constexpr auto secret = "hunter2isthesecret";

/// Leaves the input no variable and no credential but these.
fs::path furnished_folder() {
  const fs::path folder = scratch_folder() / "configuration";
  fs::create_directories(folder / "sinkd.d");
  write_file(folder / "secret", secret);
  ::clearenv();
  ::setenv("CREDENTIALS_DIRECTORY", folder.c_str(), 1);
  ::setenv("NUMBER", "2", 1);
  return folder;
}

/// A configuration can have any file read, and librdkafka load any library.
bool reaches_outside(const YamlNode& node) {
  static const RE2 other_folder(R"(\$\{file:[^}]*[/$])", RE2::Latin1);
  return RE2::PartialMatch(node.text, other_folder) ||
         std::ranges::any_of(node.children, [](const Child& it) {
           return it.key.contains("plugin") || reaches_outside(*it.node);
         });
}

bool reaches_outside(const fs::path& main) {
  Report report;
  return reaches_outside(*parse_and_merge(read_files(main, report), report));
}

void check_messages(const std::vector<std::string>& messages, std::string_view input) {
  for (const std::string& message : messages) {
    require(message.starts_with(scratch_folder().string()), "a mistake names its file");
    require(message == printable(message), "a mistake is one line, and safe on a terminal");
    require(!message.contains(secret) || input.contains("hunter"), "a mistake shows no secret");
  }
}

bool run(std::string_view input) {
  static const fs::path folder = furnished_folder();
  static const Connectors connectors = all_connectors();
  const fs::path main = folder / "sinkd.yaml";
  const std::vector<Piece> pieces = pieces_in(input);
  write_file(main, pieces.front().view());
  fs::remove(folder / "sinkd.d/more.yaml");
  if (pieces.size() > 1) {
    write_file(folder / "sinkd.d/more.yaml", pieces.back().view());
  }
  if (reaches_outside(main)) {
    return false;
  }
  const auto loaded = load(main, connectors, Variables::optional);
  check_messages(loaded ? loaded->unchecked : loaded.error(), input);
  if (!loaded) {
    require(!loaded.error().empty(), "a refusal has a reason");
    return false;
  }
  Definitions kept;
  for (const JobPlan& job : loaded->jobs) {
    if (job.stream) {
      kept[job.name] = job.stream->definition;
    }
  }
  if (!kept.empty()) {
    const auto again = load(main, connectors, Variables::optional, kept);
    require(again && std::ranges::equal(again->jobs, loaded->jobs, {}, &JobPlan::digest,
                                        &JobPlan::digest),
            "a stream's kept definition gives the same plan");
  }
  return true;
}

/// What the examples leave out.
constexpr auto rarer_keys = R"(
x-usual: &usual {commit_interval: 1.5s, retry: {initial: 1s, max: 1m}, on_bad_record: skip}
log: {level: debug, format: json, file: log}
history: {keep: 7d}
clusters: {big: {replicas: "${NUMBER}"}}
connections:
  bus: {type: kafka, brokers: ["${HOST:-h}:9092"], properties: {linger.ms: 5}}
  my: {type: mysql, url: "mysql://u:${file:secret}@h:3306/d"}
  pg: {type: postgres, url: "host=h password=${credential:secret}"}
  lake: {type: iceberg, catalog: embedded, warehouse: "s3://b/w", database: catalog.db}
)";
constexpr auto rarer_jobs = R"yaml(
sinks:
  a:
    from: {connection: my, tables: ["d.*"]}
    into: {connection: bus, topic: "t.{table}"}
    overrides: {"d.a*": {key: [id], exclude_columns: [x]}}
    envelope: debezium
  b:
    from: {connection: pg, tables: [public.a]}
    into: {connection: my, table: "d.{table}"}
  c:
    from: {connection: pg, tables: ['"A b".*']}
    into: {connection: lake, table: "n.{table}", partition_by: ["bucket(4, id)"]}
)yaml";

Inputs seeds() {
  Inputs inputs{input_of({rarer_keys, rarer_jobs}),
                std::string(rarer_keys) +
                    "sinks: {a: {<<: *usual, from: {files: ['**/[a-c]?.log'], max_line: 1KiB}, "
                    "into: {connection: bus, topic: t}}}"};
  for (const fs::path& example : files_in("config", ".yaml")) {
    inputs.push_back(contents_of(example));
  }
  return inputs;
}

const Registration registration({.name = "configuration", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::configuration
