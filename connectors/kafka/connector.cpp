#include "connectors/kafka/connector.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <memory>

#include "config/paths.hpp"
#include "connectors/kafka/acls.hpp"
#include "connectors/kafka/audit.hpp"
#include "connectors/kafka/destination.hpp"
#include "connectors/kafka/forum.hpp"
#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/topic_names.hpp"

namespace sinkd::kafka {
namespace {

/// `names_tables` allows `{schema}` and `{table}` in it.
std::string read_topic_name(const config::Value& value, bool names_tables,
                            std::string_view fallback = {}) {
  std::string name = value.text(fallback);
  const std::string example = expand_topic(name, "s", "t");
  if (value && !is_legal_topic(example)) {
    value.refuse(
        "this is not a legal name for a Kafka topic",
        fmt::format("use 1 to 249 letters, digits, '.', '_' and '-'{}",
                    names_tables ? ", with {schema} and {table} for a table's names" : ""));
  } else if (example != name && !names_tables) {
    value.refuse("{schema} and {table} apply only to a database's tables", "name one topic");
  } else if (is_kafkas_own(name)) {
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

std::string read_registry_url(const config::Value& value) {
  std::string url = value.required().text();
  const std::size_t host = url.find("://") + 3;
  if (const std::size_t at = url.rfind('@'); at != std::string::npos) {
    value.conceal(url.substr(0, at));
    value.refuse("this URL holds a login", "move that to `username` and `password`");
  } else if (value && (!(url.starts_with("http://") || url.starts_with("https://")) ||
                       url.size() == host || url.find_first_of(" ,?#") != std::string::npos)) {
    value.refuse("this is not a registry's address", "write http://HOST:PORT or https://HOST:PORT");
  }
  return url.erase(url.find_last_not_of('/') + 1);
}

RegistrySettings read_registry(const config::Value& value) {
  value.allow_keys({"url", "username", "password", "tls"});
  const config::Value tls = value["tls"];
  tls.allow_keys({"ca", "cert", "key"});
  const auto path = [&](std::string_view key) {
    return tls[key] ? config::file_to_read(tls[key]).string() : "";
  };
  RegistrySettings registry{.url = read_registry_url(value["url"]),
                            .username = value["username"].text(),
                            .password = value["password"].secret(),
                            .ca = path("ca"),
                            .cert = path("cert"),
                            .key = path("key")};
  if (tls && registry.url.starts_with("http://")) {
    tls.refuse("does nothing for an http:// URL", "use https://, or remove it");
  }
  if (value["password"] && !value["username"]) {
    value["password"].refuse("has no username", "add one");
  }
  return registry;
}

Connection read_connection(const config::Value& value) {
  value.allow_keys({"type", "id_prefix", "brokers", "properties", "progress_topic", "create_topics",
                    "schema_registry"});
  const Connection defaults;
  const config::Value registry = value["schema_registry"];
  return {
      .brokers = read_brokers(value["brokers"]),
      .properties = read_properties(value["properties"]),
      .id_prefix = read_id_prefix(value["id_prefix"], defaults.id_prefix),
      .progress_topic = read_topic_name(value["progress_topic"], false, defaults.progress_topic),
      .create_topics = value["create_topics"].boolean(defaults.create_topics),
      .schema_registry = registry ? std::optional(read_registry(registry)) : std::nullopt};
}

std::string read_data_topic(const config::Value& value, const config::JobEntry& entry,
                            const Connection& connection) {
  std::string name = read_topic_name(value, entry.source.has_tables || entry.source.system.empty());
  if (value && name == connection.progress_topic) {
    value.refuse("this is the connection's progress topic", "choose another name");
  }
  return name;
}

TopicLayout read_layout(const config::JobEntry& entry, const Connection& connection) {
  const config::Value& into = entry.into;
  const auto count = [&](std::string_view key, std::int64_t max) {
    return static_cast<int>(into[key].integer(TopicLayout::brokers_default, 1, max));
  };
  // The maxima are librdkafka's.
  TopicLayout layout{.name = read_data_topic(into["topic"].required(), entry, connection),
                     .partitions = count("partitions", 100'000),
                     .replication_factor = count("replication_factor", 10'000)};
  for (const auto& [name, value] : into["topic_config"].entries()) {
    layout.config[name] = value.text();
  }
  return layout;
}

void refuse_what_kafka_cannot_do(const config::JobEntry& entry) {
  if (entry.csv) {
    entry.csv.refuse("applies only to CSV files", "remove it");
  }
  for (const config::Override& it : entry.overrides) {
    if (const config::Value table = it.settings["table"]) {
      table.refuse("does not apply to Kafka", "name a `topic` instead");
    }
  }
  if (entry.source.provisional) {
    entry.key.refuse(
        "is needed to load a query into Kafka, whose transactions cannot hold a whole result",
        "name the result's unique columns in `key`");
  }
}

Target read_target(const config::JobEntry& entry, const Connection& connection) {
  const config::Value& into = entry.into;
  into.allow_keys({"connection", "topic", "partitions", "replication_factor", "topic_config",
                   "compression", "headers"});
  Target target{.topic = read_layout(entry, connection), .encoding = formats::read_options(entry)};
  for (const auto& [tables, settings] : entry.overrides) {
    target.overrides.push_back({.tables = tables});
    if (const config::Value topic = settings["topic"]) {
      target.overrides.back().topic = read_data_topic(topic, entry, connection);
    }
    if (const config::Value partition_by = settings["partition_by"]) {
      partition_by.refuse("applies only to Iceberg", "remove it");
    }
  }
  if (const config::Value compression = into["compression"]) {
    target.compression = compression.keyword({"lz4", "none", "gzip", "snappy", "zstd"});
  }
  for (const auto& [name, value] : into["headers"].entries()) {
    target.headers.emplace_back(name, value.text());
  }
  if (target.encoding.format == formats::Format::avro && !connection.schema_registry) {
    entry.format.refuse("avro needs a schema registry",
                        "add `schema_registry: {url: ...}` to the Kafka connection");
  }
  return target;
}

DestinationPlan plan(const config::JobEntry& entry, const std::shared_ptr<Cluster>& cluster) {
  const Connection& connection = cluster->connection;
  const Target target = read_target(entry, connection);
  refuse_what_kafka_cannot_do(entry);
  cluster->targets.insert_or_assign(entry.name, target);
  FixedSettings fixed = formats::fixed_settings(target.encoding);
  fixed["topic"] = target.topic.name;
  return {.system = "kafka",
          .id_prefix = connection.id_prefix,
          .fixed = fixed,
          .longest_commit_interval = longest_commit_interval(connection),
          .notes = acl_notes(connection, entry.name, target),
          .make = [cluster, target](
                      const JobContext& job) { return make_destination(cluster, target, job); },
          .audit = std::bind_front(make_audit, cluster, target)};
}

}  // namespace

config::Endpoints connection(const config::Value& connection) {
  const auto cluster = std::make_shared<Cluster>(read_connection(connection));
  return {.destination = [cluster](const config::JobEntry& entry) { return plan(entry, cluster); },
          .connection = {.peek = [cluster](const JobContext& job,
                                           Call& call) { return peek(*cluster, job, call); },
                         .release = [cluster](const JobContext& job,
                                              Call& call) { return release(*cluster, job, call); }},
          .forum = [cluster](const std::string& name) { return forum(cluster->connection, name); }};
}

}  // namespace sinkd::kafka
