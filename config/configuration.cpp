#include "config/configuration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <string_view>
#include <utility>

#include "config/connections.hpp"
#include "config/files.hpp"
#include "config/place.hpp"
#include "config/state_dir.hpp"
#include "config/tree.hpp"

namespace sinkd::config {
namespace {

constexpr std::size_t longest_name = 48;
constexpr std::size_t longest_node = 253;

void check_name(std::string_view name, const Value& entry) {
  if (name.size() > longest_name ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string_view::npos) {
    const Value::Place& place = entry.place();
    place.reading->report.add(place.where, place.path, "not a valid name",
                              fmt::format("use up to {} of a-z, 0-9, _ and -", longest_name));
  }
}

std::optional<std::string> read_node(const Value& value) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  std::optional<std::string> node = value.place().text();
  if (node &&
      (node->empty() || node->size() > longest_node || !std::ranges::all_of(*node, is_allowed))) {
    value.place().note_wrong_text(
        fmt::format("a name of 1 to {} letters, digits, dots, _ and -", longest_node));
  }
  return node;
}

LogSettings read_log(const Value& log) {
  log.allow_keys({"level", "format", "file"});
  return {.level = log["level"].keyword<LogLevel>({{"info", LogLevel::info},
                                                   {"debug", LogLevel::debug},
                                                   {"warning", LogLevel::warning},
                                                   {"warn", LogLevel::warning},
                                                   {"error", LogLevel::error}}),
          .format = log["format"].keyword<LogFormat>(
              {{"text", LogFormat::text}, {"json", LogFormat::json}}),
          .file = log["file"] ? std::optional(log["file"].path()) : std::nullopt};
}

std::map<std::string, int> read_clusters(const Value& clusters) {
  std::map<std::string, int> replicas{{"default", 1}};
  for (const auto& [name, cluster] : clusters.entries()) {
    check_name(name, cluster);
    cluster.allow_keys({"replicas"});
    replicas[name] = static_cast<int>(cluster["replicas"].integer(1, 0, max_replicas));
  }
  return replicas;
}

RetryPolicy read_retry(const Value& retry) {
  retry.allow_keys({"initial", "max"});
  const RetryPolicy usual;
  // The default of either gives way to the other's value.
  const Duration max = retry["max"].duration(Duration::max());
  const Duration initial = retry["initial"].duration(std::min(usual.initial, max));
  if (max < initial) {
    retry["max"].refuse("is shorter than retry.initial", "raise it, or lower retry.initial");
  }
  return {.initial = initial, .max = max == Duration::max() ? std::max(usual.max, initial) : max};
}

std::vector<Override> read_overrides(const Value& section) {
  std::vector<Override> overrides;
  for (const auto& [pattern, settings] : section.entries()) {
    settings.allow_keys({"key", "columns", "exclude_columns", "topic"});
    overrides.push_back({.pattern = TablePattern::filter(pattern), .settings = settings});
  }
  return overrides;
}

void refuse_table_keys(const Value& sink) {
  for (const char* key : {"debezium", "key", "overrides", "on_schema_change", "on_truncate"}) {
    if (sink[key]) {
      sink[key].refuse("applies only to a database's tables", "remove it");
    }
  }
}

/// All of a sink but its cluster.
JobPlan read_sink(const std::string& name, const Value& sink, const Connections& connections) {
  check_name(name, sink);
  sink.allow_keys({"cluster", "from", "into", "format", "envelope", "snapshot", "commit_interval",
                   "stall_after", "retry", "on_bad_record", "debezium", "key", "overrides",
                   "on_schema_change", "on_truncate"});
  JobEntry entry{.name = name,
                 .from = sink["from"].required(),
                 .into = sink["into"].required(),
                 .format = sink["format"],
                 .envelope = sink["envelope"],
                 .debezium = sink["debezium"],
                 .key = sink["key"],
                 .on_schema_change = sink["on_schema_change"],
                 .on_truncate = sink["on_truncate"],
                 .overrides = read_overrides(sink["overrides"])};
  entry.source = connections.source(entry);
  if (!entry.source.system.empty() && !entry.source.has_tables) {
    refuse_table_keys(sink);
  }
  JobPlan job{.name = name, .source = entry.source, .destination = connections.destination(entry)};
  job.cluster = sink["cluster"].text(job.cluster);
  job.start = sink["snapshot"].boolean(job.source.default_start == Start::beginning)
                  ? Start::beginning
                  : Start::present;
  job.commit_interval =
      std::min(sink["commit_interval"].duration(job.source.default_commit_interval),
               job.destination.longest_commit_interval);
  job.stall_after = sink["stall_after"].duration(job.stall_after);
  job.retry = read_retry(sink["retry"]);
  job.on_bad_record = sink["on_bad_record"].keyword<OnBadRecord>(
      {{"stall", OnBadRecord::stall}, {"skip", OnBadRecord::skip}});
  job.digest = std::hash<std::string>()(
      fmt::format("{} {} {}", sink.place().digest(), connections.digest(job.source.connection),
                  connections.digest(job.destination.connection)));
  return job;
}

void read_sinks(const Value& root, const Connections& connections, Configuration& configuration) {
  std::vector<std::string_view> clusters;
  clusters.reserve(configuration.replicas.size());
  for (const auto& [name, replicas] : configuration.replicas) {
    clusters.push_back(name);
  }
  const Value cluster_section = root["clusters"];
  for (const auto& [name, sink] : root["sinks"].entries()) {
    JobPlan job = read_sink(name, sink, connections);
    if (!configuration.replicas.contains(job.cluster)) {
      refuse_reference(sink["cluster"], "cluster", cluster_section, clusters);
    }
    configuration.sinks.push_back(std::move(job));
  }
}

Configuration read_configuration(const Value& root, const Connectors& connectors) {
  root.allow_keys({"state_dir", "node", "log", "history", "clusters", "connections", "sinks"});
  Configuration configuration{.state_dir = read_state_dir(root["state_dir"]),
                              .node = read_node(root["node"]),
                              .log = read_log(root["log"]),
                              .replicas = read_clusters(root["clusters"])};
  root["history"].allow_keys({"keep"});
  configuration.keep_history = root["history"]["keep"].duration(configuration.keep_history);
  const Connections connections(root["connections"], connectors);
  configuration.connections = connections.plans();
  read_sinks(root, connections, configuration);
  return configuration;
}

}  // namespace

std::expected<Configuration, Mistakes> load(const std::filesystem::path& file,
                                            const Connectors& connectors, Variables variables) {
  const auto reading = std::make_shared<Reading>(file, variables);
  const std::vector<File> files = read_files(file, reading->report);
  reading->unchecked = reading->report;  // For the files' names.
  const Value root(std::make_shared<Value::Place>(
      Value::Place{.reading = reading, .node = parse_and_merge(files, reading->report)}));
  Configuration configuration = read_configuration(root, connectors);

  const std::set<std::string> secrets = reading->all_secrets();
  if (reading->report.size() != 0) {
    return std::unexpected(reading->report.lines(secrets));
  }
  configuration.secrets.assign(secrets.begin(), secrets.end());
  configuration.unchecked = reading->unchecked.lines(secrets);
  return configuration;
}

}  // namespace sinkd::config
