#include "connectors/kafka/topics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/properties.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

std::string create_command(const Connection& connection, const TopicLayout& layout) {
  std::string command =
      fmt::format("{} --create --topic {}", kafka_tool(connection, "topics"), layout.name);
  if (layout.partitions != TopicLayout::brokers_default) {
    command += fmt::format(" --partitions {}", layout.partitions);
  }
  if (layout.replication_factor != TopicLayout::brokers_default) {
    command += fmt::format(" --replication-factor {}", layout.replication_factor);
  }
  for (const auto& [name, value] : layout.config) {
    command += " --config " + shell_word(fmt::format("{}={}", name, value));
  }
  return command;
}

std::vector<std::string> creation_hints(const Connection& connection, const TopicLayout& layout,
                                        Code code) {
  const std::string by_hand = create_command(connection, layout);
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
      code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED) {
    return {"Create the topic: " + by_hand,
            "Or grant the ACL Create: " + grant_on_topic(connection, layout.name, {"Create"})};
  }
  if (layout.name == connection.progress_topic) {
    return {"Create the topic with settings that this cluster allows, starting from: " + by_hand};
  }
  if (code == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR) {
    return {"Set the sink's `replication_factor` to no more than the number of brokers"};
  }
  return {"Correct the sink's `topic`, `partitions`, `replication_factor` or `topic_config`"};
}

}  // namespace

std::size_t Topic::size_limit() const {
  const auto limit = config ? number_in(*config, "max.message.bytes") : std::nullopt;
  return limit ? static_cast<std::size_t>(*limit) : usual_size_limit;
}

Result<Topic> find_topic(const Client& client, const std::string& name,
                         const Operations& operations, Call& call) {
  const auto states = describe_topics(client, {name}, call);
  if (!states) {
    return fail(states.error());
  }
  Topic topic{.state = states->front()};
  if (auto allowed = require_access(client.connection(), topic.state, operations); !allowed) {
    return fail(allowed.error());
  }
  if (topic.state.presence == Presence::present) {
    auto config = describe_config(client, RD_KAFKA_RESOURCE_TOPIC, name, call);
    if (!config) {
      return fail(config.error());
    }
    topic.config = std::move(*config);
  }
  return topic;
}

Result<> create_topic(const Client& client, const TopicLayout& layout, Creation creation,
                      Call& call) {
  const Connection& connection = client.connection();
  if (!connection.create_topics) {
    return fail(lasting_error(
        fmt::format("topic '{}' does not exist, and `create_topics` is false", layout.name),
        {"Create the topic: " + create_command(connection, layout)}));
  }
  const auto verdict = request_topic(client, layout, creation, call);
  if (!verdict) {
    return fail(verdict.error());
  }
  if (verdict->code != RD_KAFKA_RESP_ERR_NO_ERROR &&
      verdict->code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    return fail(lasting_error(fmt::format("topic '{}' does not exist, and cannot be created: {}",
                                          layout.name, verdict->text),
                              creation_hints(connection, layout, verdict->code)));
  }
  return {};
}

Result<Topic> await_topic(const Client& client, const std::string& name,
                          const Operations& operations, Call& call) {
  const Wait wait(client, call, fmt::format("see the new topic '{}'", name));
  while (true) {
    auto topic = find_topic(client, name, operations, call);
    if (!topic || (topic->state.presence == Presence::present && !topic->state.leaderless)) {
      return topic;
    }
    if (auto error = wait.over()) {
      return fail(*error);
    }
    std::this_thread::sleep_for(10ms);
  }
}

Result<Topic> make_topic(const Client& client, const TopicLayout& layout,
                         const Operations& operations, Call& call) {
  if (auto created = create_topic(client, layout, Creation::real, call); !created) {
    return fail(created.error());
  }
  client.log(LogLevel::info, fmt::format("created topic '{}'", layout.name));
  return await_topic(client, layout.name, operations, call);
}

Result<> require_access(const Connection& connection, const TopicState& topic,
                        const Operations& operations) {
  Operations denied = operations;
  std::erase_if(denied, [&](std::string_view operation) {
    std::string capitals(operation);
    std::ranges::transform(capitals, capitals.begin(), [](char c) { return std::toupper(c); });
    return topic.presence != Presence::hidden &&
           (topic.allowed.empty() || topic.allowed.contains(capitals));
  });
  if (denied.empty()) {
    return {};
  }
  return fail(
      lasting_error(fmt::format("topic authorization failed: no ACL allows {} on topic '{}'",
                                fmt::join(denied, " or "), topic.name),
                    {"Grant it: " + grant_on_topic(connection, topic.name, denied)}));
}

std::optional<Link::Trouble> replica_shortage(const TopicState& state,
                                              const std::optional<Config>& config) {
  const std::string hint = "Bring back the brokers that hold the topic's replicas";
  if (state.leaderless) {
    return {{fmt::format("a partition of topic '{}' has no leader", state.name), {hint}}};
  }
  const auto needed = config ? number_in(*config, "min.insync.replicas") : std::nullopt;
  if (needed && std::cmp_less(state.fewest_in_sync, *needed)) {
    return {{fmt::format("topic '{}' has too few replicas in sync: {}, where its "
                         "min.insync.replicas is {}",
                         state.name, state.fewest_in_sync, *needed),
             {hint + ", or lower its min.insync.replicas"}}};
  }
  return std::nullopt;
}

Findings review_durability(const Connection& connection, const Topic& topic) {
  const std::string& name = topic.state.name;
  if (!topic.config) {
    return {warning(fmt::format("no ACL allows DescribeConfigs on topic '{}', so its settings "
                                "cannot be verified and its size limit is not known",
                                name),
                    {"Grant it: " + grant_on_topic(connection, name, {"DescribeConfigs"})})};
  }
  if (text_in(*topic.config, "unclean.leader.election.enable") == "true") {
    return {
        warning(fmt::format("topic '{}' allows unclean leader election, which loses records", name),
                {alter_command(connection, name, "unclean.leader.election.enable=false")})};
  }
  return {};
}

std::string alter_command(const Connection& connection, std::string_view topic,
                          std::string_view settings) {
  return fmt::format("{} --alter --entity-type topics --entity-name {} --add-config {}",
                     kafka_tool(connection, "configs"), topic, settings);
}

}  // namespace sinkd::kafka
