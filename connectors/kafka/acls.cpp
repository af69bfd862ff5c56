#include "connectors/kafka/acls.hpp"

#include <fmt/format.h>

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
  return grant(connection, fmt::format("--topic {}", topic), operations);
}

std::string grant_transactions(const Connection& connection, std::string_view job) {
  return grant(connection,
               fmt::format("--transactional-id {} --resource-pattern-type prefixed",
                           shell_word(connection.id_prefix + std::string(job))),
               {"Write"});
}

Findings acl_notes(const Connection& connection, std::string_view job, std::string_view topic) {
  const std::string& progress = connection.progress_topic;
  Findings notes{{.severity = Severity::note,
                  .text = "kafka: where the cluster has an authorizer, these are the ACLs needed",
                  .hints = {grant_on_topic(connection, topic, with_configs(data_operations)),
                            grant_on_topic(connection, progress, with_configs(progress_operations)),
                            grant_transactions(connection, job)}}};
  if (connection.create_topics) {
    notes.push_back({.severity = Severity::note,
                     .text = "kafka: and these, only if sinkd is to create the topics",
                     .hints = {grant_on_topic(connection, topic, {"Create"}),
                               grant_on_topic(connection, progress, {"Create"})}});
  }
  return notes;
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
