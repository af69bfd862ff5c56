#include "connectors/kafka/acls.hpp"

#include <fmt/format.h>

#include <set>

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

Findings acl_notes(const Connection& connection, std::string_view job, const Target& target) {
  std::set<std::string> topics{target.topic.name};
  for (const TopicOverride& entry : target.overrides) {
    topics.insert(entry.topic.value_or(target.topic.name));
  }
  Finding use{.severity = Severity::note,
              .text = "kafka: where the cluster has an authorizer, these are the ACLs needed"};
  Finding creation{.severity = Severity::note,
                   .text = "kafka: and these, only if sinkd is to create the topics"};
  const auto add = [&](std::string_view topic, const Operations& operations) {
    use.hints.push_back(grant_on_topic(connection, topic, with_configs(operations)));
    creation.hints.push_back(grant_on_topic(connection, topic, {"Create"}));
  };
  for (const std::string& topic : topics) {
    add(topic, data_operations);
  }
  add(connection.progress_topic, progress_operations);
  use.hints.push_back(grant_transactions(connection, job));
  return connection.create_topics ? Findings{use, creation} : Findings{use};
}

std::string kafka_tool(const Connection& connection, std::string_view tool) {
  return fmt::format("kafka-{}.sh --bootstrap-server {}", tool,
                     shell_word(fmt::to_string(fmt::join(connection.brokers, ","))));
}

std::string shell_word(std::string_view word) {
  if (word.find_first_of(" \t\n\"'`$\\&|;<>()[]{}*?!#~") == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? std::string_view(R"('\'')") : std::string_view(&letter, 1);
  }
  return quoted + "'";
}

}  // namespace sinkd::kafka
