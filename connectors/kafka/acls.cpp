#include "connectors/kafka/acls.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/kafka/properties.hpp"

namespace sinkd::kafka {
namespace {

std::string grant(const Connection& connection, std::string_view resource,
                  const Operations& operations) {
  const std::string user = text_in(connection.properties, "sasl.username");
  return fmt::format("{} --add --allow-principal {} --operation {} {}",
                     kafka_tool(connection, "acls"),
                     shell_word("User:" + (user.empty() ? "PRINCIPAL" : user)),
                     fmt::join(operations, " --operation "), resource);
}

Operations with_configs(Operations operations) {
  operations.emplace_back("DescribeConfigs");
  return operations;
}

using Uses = std::vector<std::pair<std::string, Operations>>;

Findings notes_on(const Connection& connection, const Uses& topics, std::string other_grant) {
  Finding use{.severity = Severity::note,
              .text = "kafka: where the cluster has an authorizer, these are the ACLs needed"};
  Finding creation{.severity = Severity::note,
                   .text = "kafka: and these, only if sinkd is to create the topics"};
  for (const auto& [topic, operations] : topics) {
    use.hints.push_back(grant_on_topic(connection, topic, with_configs(operations)));
    creation.hints.push_back(grant_on_topic(connection, topic, {"Create"}));
  }
  use.hints.push_back(std::move(other_grant));
  return connection.create_topics ? Findings{use, creation} : Findings{use};
}

}  // namespace

std::string grant_on_topic(const Connection& connection, std::string_view topic,
                           const Operations& operations) {
  const std::string_view start = topic.substr(0, topic.find('{'));
  const std::string_view kind = start == topic ? "" : " --resource-pattern-type prefixed";
  return grant(connection, start.empty() ? "--topic '*'" : fmt::format("--topic {}{}", start, kind),
               operations);
}

std::string grant_transactions(const Connection& connection, std::string_view job) {
  return grant(connection,
               fmt::format("--transactional-id {} --resource-pattern-type prefixed",
                           shell_word(connection.id_prefix + std::string(job))),
               {"Write"});
}

std::string grant_group(const Connection& connection, std::string_view group) {
  return grant(connection, fmt::format("--group {}", group), {"Read"});
}

Findings forum_acl_notes(const Connection& connection, std::string_view name) {
  return notes_on(connection, {{std::string(name), progress_operations}},
                  grant_group(connection, name));
}

Findings acl_notes(const Connection& connection, std::string_view job, const Target& target) {
  std::map<std::string, Operations> data{{target.topic.name, data_operations}};
  for (const TopicOverride& entry : target.overrides) {
    data.emplace(entry.topic.value_or(target.topic.name), data_operations);
  }
  Uses topics(data.begin(), data.end());
  topics.emplace_back(connection.progress_topic, progress_operations);
  return notes_on(connection, topics, grant_transactions(connection, job));
}

std::string kafka_tool(const Connection& connection, std::string_view tool) {
  return fmt::format("kafka-{}.sh --bootstrap-server {}", tool,
                     shell_word(fmt::to_string(fmt::join(connection.brokers, ","))));
}

}  // namespace sinkd::kafka
