#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/formats/encoder.hpp"
#include "core/model/time.hpp"

namespace sinkd::kafka {

/// librdkafka's settings, by their main names, never by an alias.
using Properties = std::map<std::string, std::string, std::less<>>;
/// A broker's settings, or those that it keeps for a topic.
using Config = std::map<std::string, std::string, std::less<>>;
using Headers = std::vector<std::pair<std::string, std::string>>;

/// A checked entry of `connections`.
struct Connection {
  std::vector<std::string> brokers;
  Properties properties;
  std::string id_prefix = "sinkd-";
  std::string progress_topic = "_sinkd_progress";
  bool create_topics = true;
};

/// How to create a topic.
struct TopicLayout {
  static constexpr int brokers_default = -1;

  std::string name;
  int partitions = brokers_default;
  int replication_factor = brokers_default;
  Config config;
};

/// A checked `into`, with its format.
struct Target {
  TopicLayout topic;
  std::optional<std::string> compression;
  Headers headers;
  formats::Format format = formats::Format::json;
};

}  // namespace sinkd::kafka
