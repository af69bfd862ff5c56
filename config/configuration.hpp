#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/api.hpp"
#include "config/connector.hpp"
#include "core/model/log.hpp"
#include "core/model/plan.hpp"

namespace sinkd::config {

inline constexpr int max_replicas = 64;

enum class LogFormat : std::uint8_t { text, json };

struct LogSettings {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::text;
  std::optional<std::filesystem::path> file;

  bool operator==(const LogSettings&) const = default;
};

/// A file, with its `sinkd.d`, that has no mistake.
struct Configuration {
  std::filesystem::path state_dir;  ///< Absolute.
  std::optional<std::string> node;
  LogSettings log;
  ApiSettings api;
  Duration keep_history = std::chrono::days(90);
  std::map<std::string, int> replicas;  ///< By cluster; `default` is always there.
  ForumPlans forums;                    ///< Of the clusters that span several daemons.
  ConnectionPlans connections;
  std::vector<JobPlan> jobs;
  std::vector<std::string> secrets;  ///< Texts that no message may show.
  /// What `Variables::optional` did without, and so left unchecked. In the form of `Mistakes`.
  std::vector<std::string> unchecked;
};

/// Each on one line, in the files' order, free of secrets: `FILE:LINE: KEY: cause; fix`.
using Mistakes = std::vector<std::string>;

enum class Variables : std::uint8_t {
  required,
  optional,  ///< One that is unset, or a file that cannot be read, is no mistake. Not for running.
};

/// Of StreamPlan::definition, by the stream's name.
using Definitions = std::map<std::string, std::string>;

/// `kept` stands in for what the file says of those streams.
std::expected<Configuration, Mistakes> load(const std::filesystem::path& file,
                                            const Connectors& connectors,
                                            Variables variables = Variables::required,
                                            const Definitions& kept = {});

/// The file's `state_dir`, or its default, however broken the rest of the file is. Fails only if
/// the file cannot be read, or that very value cannot be told.
std::expected<std::filesystem::path, Mistakes> find_state_dir(const std::filesystem::path& file);

}  // namespace sinkd::config
