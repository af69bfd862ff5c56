#include "connectors/kafka/connector.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <memory>

#include "connectors/kafka/acls.hpp"
#include "connectors/kafka/destination.hpp"
#include "connectors/kafka/properties.hpp"

namespace sinkd::kafka {
namespace {

bool is_legal_topic(std::string_view name) {
  constexpr std::string_view legal =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() <= 249 && name != "." && name != ".." &&
         name.find_first_not_of(legal) == std::string_view::npos;
}

std::string read_topic_name(const config::Value& value, std::string_view fallback = {}) {
  std::string name = value.text(fallback);
  if (value && !is_legal_topic(name)) {
    value.refuse("this is not a legal name for a Kafka topic",
                 "use 1 to 249 letters, digits, '.', '_' and '-'");
  } else if (name == "__consumer_offsets" || name == "__transaction_state") {
    value.refuse("this topic is Kafka's own", "choose another name");
  }
  return name;
}

/// A slash in it would make the keys in the progress topic ambiguous.
std::string read_id_prefix(const config::Value& value, std::string_view fallback) {
  std::string prefix = value.text(fallback);
  if (!is_legal_topic(prefix + "job")) {
    value.refuse("this cannot start an id", "use up to 246 letters, digits, '.', '_' and '-'");
  }
  return prefix;
}

/// `host`, `host:port` or `[::1]:port`, perhaps after a protocol such as `SSL://`.
bool is_address(std::string_view address) {
  if (const auto scheme = address.find("://"); scheme != std::string_view::npos) {
    address.remove_prefix(scheme + 3);
  }
  if (address.empty() || address.find_first_of(" \t\n/@") != std::string_view::npos) {
    return false;
  }
  const auto colon = address.rfind(':');
  if (colon == std::string_view::npos || address.ends_with(']')) {
    return true;
  }
  std::uint16_t port = 0;
  const char* const end = address.data() + address.size();
  return colon > 0 && std::from_chars(address.data() + colon + 1, end, port).ptr == end && port > 0;
}

std::vector<std::string> read_brokers(const config::Value& value) {
  std::vector<std::string> brokers;
  const std::vector<config::Value> entries = value.required().list();
  for (const config::Value& entry : entries) {
    // One variable may hold them all, the way that other Kafka clients take them.
    const std::string text = entry.text() + ',';
    for (std::size_t start = 0; start < text.size(); start = text.find(',', start) + 1) {
      start = text.find_first_not_of(' ', start);
      brokers.push_back(text.substr(start, text.find(',', start) - start));
      if (!is_address(brokers.back())) {
        entry.refuse("this is not a broker's address", "write HOST:PORT");
      }
    }
  }
  if (value && entries.empty()) {
    value.refuse("there is no broker", "list at least one as HOST:PORT");
  }
  return brokers;
}

Connection read_connection(const config::Value& value) {
  value.allow_keys(
      {"type", "id_prefix", "brokers", "properties", "progress_topic", "create_topics"});
  const Connection defaults;
  return {.brokers = read_brokers(value["brokers"]),
          .properties = read_properties(value["properties"]),
          .id_prefix = read_id_prefix(value["id_prefix"], defaults.id_prefix),
          .progress_topic = read_topic_name(value["progress_topic"], defaults.progress_topic),
          .create_topics = value["create_topics"].boolean(defaults.create_topics)};
}

TopicLayout read_layout(const config::Value& into) {
  const auto count = [&](std::string_view key, std::int64_t max) {
    return static_cast<int>(into[key].integer(TopicLayout::brokers_default, 1, max));
  };
  // The maxima are librdkafka's.
  TopicLayout layout{.name = read_topic_name(into["topic"].required()),
                     .partitions = count("partitions", 100'000),
                     .replication_factor = count("replication_factor", 10'000)};
  for (const auto& [name, value] : into["topic_config"].entries()) {
    layout.config[name] = value.text();
  }
  return layout;
}

Target read_target(const config::Value& into, const Connection& connection) {
  into.allow_keys({"connection", "topic", "partitions", "replication_factor", "topic_config",
                   "compression", "headers"});
  Target target{.topic = read_layout(into)};
  if (into["topic"] && target.topic.name == connection.progress_topic) {
    into["topic"].refuse("this is the connection's progress topic", "choose another name");
  }
  if (const config::Value compression = into["compression"]) {
    target.compression = compression.keyword({"lz4", "none", "gzip", "snappy", "zstd"});
  }
  for (const auto& [name, value] : into["headers"].entries()) {
    target.headers.emplace_back(name, value.text());
  }
  return target;
}

DestinationPlan plan(const config::JobEntry& entry, const std::shared_ptr<Cluster>& cluster) {
  const Connection& connection = cluster->connection;
  Target target = read_target(entry.into, connection);
  const std::string format = entry.format.keyword({"json", "text"});
  target.format = format == "json" ? formats::Format::json : formats::Format::text;
  const std::string envelope = entry.envelope.keyword(std::vector<std::string_view>{"append"});
  return {.system = "kafka",
          .id_prefix = connection.id_prefix,
          .fixed = {{"topic", target.topic.name}, {"format", format}, {"envelope", envelope}},
          .longest_commit_interval = longest_commit_interval(connection),
          .notes = acl_notes(connection, entry.name, target.topic.name),
          .make = [cluster, target](const JobContext& job) {
            return make_destination(cluster, target, job);
          }};
}

}  // namespace

config::Endpoints connection(const config::Value& connection) {
  const auto cluster = std::make_shared<Cluster>(read_connection(connection));
  return {
      .destination = [cluster](const config::JobEntry& entry) { return plan(entry, cluster); },
      .connection = {.peek = [cluster](const JobContext& job,
                                       Call& call) { return peek(*cluster, job, call); },
                     .release = [cluster](const JobContext& job,
                                          Call& call) { return release(*cluster, job, call); }}};
}

}  // namespace sinkd::kafka
