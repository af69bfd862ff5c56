#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/table_pattern.hpp"
#include "connectors/formats/options.hpp"
#include "core/model/time.hpp"

namespace sinkd::kafka {

/// librdkafka's settings, by their main names, never by an alias.
using Properties = std::map<std::string, std::string, std::less<>>;
/// A broker's settings, or those that it keeps for a topic.
using Config = std::map<std::string, std::string, std::less<>>;
using Headers = std::vector<std::pair<std::string, std::string>>;

struct RegistrySettings {
  std::string url;  ///< With no slash at its end.
  std::string username;
  std::string password;
  // Paths, or empty.
  std::string ca;
  std::string cert;
  std::string key;
};

/// A checked entry of `connections`.
struct Connection {
  std::vector<std::string> brokers;
  Properties properties;
  std::string id_prefix = "sinkd-";
  std::string progress_topic = "_sinkd_progress";
  bool create_topics = true;
  std::optional<RegistrySettings> schema_registry;
};

/// How to create a topic.
struct TopicLayout {
  static constexpr int brokers_default = -1;

  std::string name;
  int partitions = brokers_default;
  int replication_factor = brokers_default;
  Config config;
  bool is_our_own = false;  ///< No user has chosen these.

  [[nodiscard]] TopicLayout named(std::string other) const {
    TopicLayout copy = *this;
    copy.name = std::move(other);
    return copy;
  }
};

/// An entry of `overrides`. One with no topic still hides those after it.
struct TopicOverride {
  config::TablePattern tables;
  std::optional<std::string> topic;
};

/// A checked `into`, with its format.
struct Target {
  TopicLayout topic;  ///< Its name may hold `{schema}` and `{table}`, as may those of `overrides`.
  std::vector<TopicOverride> overrides;
  std::optional<std::string> compression;
  Headers headers;
  formats::Options encoding;
};

}  // namespace sinkd::kafka
