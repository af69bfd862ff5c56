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
  if (is_denial(code)) {
    return {"Create the topic: " + by_hand,
            "Or grant the ACL Create: " + grant_on_topic(connection, layout.name, {"Create"})};
  }
  if (layout.is_our_own) {
    return {"Create the topic with settings that this cluster allows, starting from: " + by_hand};
  }
  if (code == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR) {
    return {"Set the job's `replication_factor` to no more than the number of brokers"};
  }
  return {"Correct the job's `topic`, `partitions`, `replication_factor` or `topic_config`"};
}

}  // namespace

std::size_t Topic::size_limit() const {
  const auto limit = config ? number_in(*config, "max.message.bytes") : std::nullopt;
  return limit ? static_cast<std::size_t>(*limit) : usual_size_limit;
}

bool Topic::compacted() const {
  return config && text_in(*config, "cleanup.policy").contains("compact");
}

Result<std::vector<Topic>> find_topics(const Client& client, const std::vector<std::string>& names,
                                       const Operations& operations, Call& call) {
  const auto states = describe_topics(client, names, call);
  if (!states) {
    return fail(states.error());
  }
  std::vector<Topic> topics;
  std::vector<std::string> present;
  for (const TopicState& state : *states) {
    if (auto allowed = require_access(client.connection(), state, operations); !allowed) {
      return fail(allowed.error());
    }
    topics.push_back({.state = state});
    if (state.presence == Presence::present) {
      present.push_back(state.name);
    }
  }
  if (present.empty()) {
    return topics;
  }
  auto configs = describe_configs(client, RD_KAFKA_RESOURCE_TOPIC, present, call);
  if (!configs) {
    return fail(configs.error());
  }
  for (std::size_t next = 0; Topic & topic : topics) {
    if (topic.state.presence == Presence::present) {
      topic.config = std::move(configs->at(next++));
    }
  }
  return topics;
}

Result<Topic> find_topic(const Client& client, const std::string& name,
                         const Operations& operations, Call& call) {
  const auto topics = find_topics(client, {name}, operations, call);
  return topics ? Result<Topic>(topics->front()) : fail(topics.error());
}

Result<> create_topics(const Client& client, const std::vector<TopicLayout>& layouts,
                       Creation creation, Call& call) {
  const Connection& connection = client.connection();
  if (layouts.empty()) {
    return {};
  }
  if (!connection.create_topics) {
    Error error = lasting_error(fmt::format(
        "topic '{}' does not exist, and `create_topics` is false", layouts.front().name));
    for (const TopicLayout& layout : layouts) {
      error.hints.push_back("Create the topic: " + create_command(connection, layout));
    }
    return fail(error);
  }
  const auto verdicts = request_topics(client, layouts, creation, call);
  if (!verdicts) {
    return fail(verdicts.error());
  }
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    const TopicLayout& layout = layouts[index];
    const auto& [code, text] = verdicts->at(index);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
      return fail(lasting_error(
          fmt::format("topic '{}' does not exist, and cannot be created: {}", layout.name, text),
          creation_hints(connection, layout, code)));
    }
    if (creation == Creation::real) {
      client.log(LogLevel::info, fmt::format("created topic '{}'", layout.name));
    }
  }
  return {};
}

Result<std::vector<Topic>> await_topics(const Client& client, const std::vector<std::string>& names,
                                        const Operations& operations, Call& call) {
  const Wait wait(client, call, fmt::format("see the new topic '{}'", names.back()));
  const auto ready = [](const Topic& topic) {
    return topic.state.presence == Presence::present && !topic.state.leaderless;
  };
  while (true) {
    auto topics = find_topics(client, names, operations, call);
    if (!topics || std::ranges::all_of(*topics, ready)) {
      return topics;
    }
    if (auto error = wait.over()) {
      return fail(*error);
    }
    std::this_thread::sleep_for(10ms);
  }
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
