#include "config/configuration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <ranges>
#include <string_view>
#include <utility>

#include "config/connections.hpp"
#include "config/definition.hpp"
#include "config/files.hpp"
#include "config/jobs.hpp"
#include "config/paths.hpp"
#include "config/place.hpp"
#include "config/state_dir.hpp"
#include "config/tree.hpp"

namespace sinkd::config {
namespace {

constexpr std::size_t longest_node = 253;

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
          .file = log["file"] ? std::optional(file_to_write(log["file"])) : std::nullopt};
}

std::map<std::string, int> read_clusters(const Value& clusters) {
  std::map<std::string, int> replicas{{"default", 1}};
  for (const auto& [name, cluster] : clusters.entries()) {
    check_name(name, cluster);
    cluster.allow_keys({"replicas", "coordination"});
    replicas[name] = static_cast<int>(cluster["replicas"].integer(1, 0, max_replicas));
  }
  return replicas;
}

ForumPlans read_forums(const Value& clusters, const Connections& connections) {
  ForumPlans forums;
  for (const auto& [name, cluster] : clusters.entries()) {
    if (const Value coordination = cluster["coordination"]) {
      coordination.allow_keys({"connection"});
      forums[name] = connections.forum(name, coordination["connection"]);
    }
  }
  return forums;
}

Configuration read_configuration(const Value& root, const Connectors& connectors) {
  root.allow_keys({"state_dir", "node", "log", "history", "api", "clusters", "connections", "sinks",
                   "streams"});
  Configuration configuration{.state_dir = read_state_dir(root["state_dir"]),
                              .node = read_node(root["node"]),
                              .log = read_log(root["log"]),
                              .api = read_api(root["api"]),
                              .replicas = read_clusters(root["clusters"])};
  root["history"].allow_keys({"keep"});
  configuration.keep_history = root["history"]["keep"].duration(configuration.keep_history);
  const Connections connections(root["connections"], connectors);
  configuration.connections = connections.plans();
  configuration.forums = read_forums(root["clusters"], connections);
  const auto clusters = std::views::keys(configuration.replicas);
  configuration.jobs =
      read_jobs(root, connections, {clusters.begin(), clusters.end()}, configuration.forums);
  return configuration;
}

}  // namespace

std::expected<Configuration, Mistakes> load(const std::filesystem::path& file,
                                            const Connectors& connectors, Variables variables,
                                            const Definitions& kept) {
  const auto reading = std::make_shared<Reading>(file, variables);
  const std::vector<File> files = read_files(file, reading->report);
  reading->unchecked = reading->report;  // For the files' names.
  const Value root(std::make_shared<Value::Place>(
      Value::Place{.reading = reading,
                   .node = with_definitions(parse_and_merge(files, reading->report), kept)}));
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
