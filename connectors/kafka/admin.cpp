#include "connectors/kafka/admin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "connectors/kafka/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

using OptionsHandle = Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;
using QueueHandle = Handle<rd_kafka_queue_t, rd_kafka_queue_destroy>;

/// Calls one of librdkafka's functions that return an array, and put its size in `*count`.
template <typename Getter, typename Owner>
auto array_of(Getter getter, const Owner* owner) {
  std::size_t count = 0;
  auto* const first = getter(owner, &count);
  return std::span(first, first == nullptr ? 0 : count);
}

std::string text_of(const char* text) {
  return text == nullptr ? "" : text;
}

/// Owns several of librdkafka's objects, for a function that takes an array of them.
template <typename T, auto Destroy>
struct Owners {
  std::vector<Handle<T, Destroy>> handles;
  std::vector<T*> all;

  void add(T* object) { all.push_back(handles.emplace_back(object).get()); }
};

std::string listed(const std::vector<std::string>& names) {
  return fmt::format("'{}'{}", names.back(), names.size() > 2 ? " and others" : "");
}

Verdict readable(Verdict verdict) {
  verdict.text = printable(verdict.text.empty() ? rd_kafka_err2str(verdict.code) : verdict.text);
  return verdict;
}

struct Question {
  std::string doing;
  rd_kafka_admin_op_t op;
  /// Soon enough to get past one silent broker. It grows with the tries, for a slow link.
  int first_timeout_ms = 2000;
  bool any_broker = false;  ///< Otherwise librdkafka finds the one that must answer.
  std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*, int tries)> send;
  /// On what was asked about, where that is apart from the request as a whole.
  std::function<Verdict(rd_kafka_event_t*)> verdict = [](rd_kafka_event_t*) { return Verdict{}; };
};

struct Answer {
  Verdict verdict;
  EventHandle event;
};

bool passes(Code code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return false;
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:  // This broker has yet to hear of a new topic.
      return true;
    default:
      return code < RD_KAFKA_RESP_ERR__END;  // The client's own: no connection, or no answer.
  }
}

OptionsHandle options_for(const Client& client, const Question& question, int tries) {
  OptionsHandle options{rd_kafka_AdminOptions_new(client.handle(), question.op)};
  const int timeout_ms = question.first_timeout_ms << std::min(tries / 2, 4);
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms, nullptr, 0);
  const auto broker = client.link().connected_broker();
  if (question.any_broker && broker && tries % 2 == 0) {
    rd_kafka_AdminOptions_set_broker(options.get(), *broker, nullptr, 0);
  }
  return options;
}

Verdict verdict_on(rd_kafka_event_t* event, const Question& question) {
  const Code code = rd_kafka_event_error(event);
  return code == RD_KAFKA_RESP_ERR_NO_ERROR
             ? question.verdict(event)
             : Verdict{.code = code, .text = rd_kafka_event_error_string(event)};
}

Result<Answer> ask(const Client& client, const Question& question, Call& call) {
  const Wait wait(client, call, question.doing);
  const QueueHandle queue{rd_kafka_queue_new(client.handle())};
  std::optional<Link::Trouble> last_refusal;
  bool asked = false;
  for (int tries = 0;;) {
    if (!std::exchange(asked, true)) {
      question.send(options_for(client, question, tries).get(), queue.get(), tries);
    }
    if (EventHandle event{rd_kafka_queue_poll(queue.get(), wait.step_ms())}) {
      Verdict verdict = readable(verdict_on(event.get(), question));
      if (!passes(verdict.code)) {
        return Answer{.verdict = std::move(verdict), .event = std::move(event)};
      }
      last_refusal = {.cause = verdict.text};
      rd_kafka_poll(client.handle(), wait.step_ms());
      asked = false;
      ++tries;
    }
    if (auto error = wait.over(last_refusal)) {
      return fail(*error);
    }
  }
}

Error refused(const Question& question, const Verdict& verdict) {
  std::string cause = fmt::format("cannot {}: {}", question.doing, verdict.text);
  return is_denial(verdict.code) ? lasting_error(std::move(cause))
                                 : passing_error(std::move(cause));
}

/// Like `ask`, where any refusal is an error.
Result<EventHandle> demand(const Client& client, const Question& question, Call& call) {
  auto answer = ask(client, question, call);
  if (!answer) {
    return fail(answer.error());
  }
  if (answer->verdict.code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return fail(refused(question, answer->verdict));
  }
  return std::move(answer->event);
}

auto topics_in(rd_kafka_event_t* event) {
  return array_of(rd_kafka_DescribeTopics_result_topics, event);
}

/// Nothing if the broker could not tell.
std::optional<Presence> presence_of(const rd_kafka_TopicDescription_t* topic) {
  switch (rd_kafka_error_code(rd_kafka_TopicDescription_error(topic))) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
      return Presence::present;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return Presence::missing;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return Presence::hidden;
    default:
      return std::nullopt;
  }
}

TopicState state_of(const rd_kafka_TopicDescription_t* topic) {
  TopicState state{
      .name = rd_kafka_TopicDescription_name(topic),
      .presence = presence_of(topic).value(),
      .id = text_of(rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(topic)))};
  for (const auto* partition : array_of(rd_kafka_TopicDescription_partitions, topic)) {
    ++state.partitions;
    state.leaderless |= rd_kafka_TopicPartitionInfo_leader(partition) == nullptr;
    state.fewest_in_sync =
        std::min(state.fewest_in_sync, array_of(rd_kafka_TopicPartitionInfo_isr, partition).size());
  }
  for (const auto operation : array_of(rd_kafka_TopicDescription_authorized_operations, topic)) {
    state.allowed.insert(rd_kafka_AclOperation_name(operation));
  }
  return state;
}

Config config_of(const rd_kafka_ConfigResource_t* resource) {
  Config config;
  for (const auto* entry : array_of(rd_kafka_ConfigResource_configs, resource)) {
    config[rd_kafka_ConfigEntry_name(entry)] = text_of(rd_kafka_ConfigEntry_value(entry));
  }
  return config;
}

}  // namespace

bool is_denial(Code code) {
  return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
}

Result<ClusterState> describe_cluster(const Client& client, Call& call) {
  const Question question{.doing = "reach the cluster",
                          .op = RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER,
                          .any_broker = true,
                          .send = [&](auto* options, auto* queue, int) {
                            rd_kafka_DescribeCluster(client.handle(), options, queue);
                          }};
  const auto event = demand(client, question, call);
  if (!event) {
    return fail(event.error());
  }
  ClusterState cluster{.id = text_of(rd_kafka_DescribeCluster_result_cluster_id(event->get()))};
  for (const auto* node : array_of(rd_kafka_DescribeCluster_result_nodes, event->get())) {
    cluster.brokers.push_back(rd_kafka_Node_id(node));
  }
  return cluster;
}

Result<std::vector<TopicState>> describe_topics(const Client& client,
                                                const std::vector<std::string>& names, Call& call) {
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(), &std::string::c_str);
  const Handle<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics{
      rd_kafka_TopicCollection_of_topic_names(pointers.data(), pointers.size())};
  const auto send = [&](auto* options, auto* queue, int) {
    const ErrorHandle none{rd_kafka_AdminOptions_set_include_authorized_operations(options, 1)};
    rd_kafka_DescribeTopics(client.handle(), topics.get(), options, queue);
  };
  const auto verdict = [](rd_kafka_event_t* event) {
    for (const auto* topic : topics_in(event)) {
      if (!presence_of(topic)) {
        return Verdict{.code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic))};
      }
    }
    return Verdict{};
  };
  const auto event = demand(client,
                            {.doing = fmt::format("look up topic {}", listed(names)),
                             .op = RD_KAFKA_ADMIN_OP_DESCRIBETOPICS,
                             .any_broker = true,
                             .send = send,
                             .verdict = verdict},
                            call);
  if (!event) {
    return fail(event.error());
  }
  std::vector<TopicState> states;
  std::ranges::transform(topics_in(event->get()), std::back_inserter(states), state_of);
  return states;
}

Result<std::vector<std::optional<Config>>> describe_configs(const Client& client,
                                                            rd_kafka_ResourceType_t type,
                                                            const std::vector<std::string>& names,
                                                            Call& call) {
  Owners<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resources;
  for (const std::string& name : names) {
    resources.add(rd_kafka_ConfigResource_new(type, name.c_str()));
  }
  const auto send = [&](auto* options, auto* queue, int) {
    rd_kafka_DescribeConfigs(client.handle(), resources.all.data(), names.size(), options, queue);
  };
  std::vector<std::optional<Config>> configs;
  const auto take_configs = [&](rd_kafka_event_t* reply) {
    configs.clear();
    for (const auto* resource : array_of(rd_kafka_DescribeConfigs_result_resources, reply)) {
      const Code code = rd_kafka_ConfigResource_error(resource);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        configs.emplace_back(config_of(resource));
      } else if (is_denial(code)) {
        configs.emplace_back();
      } else {
        return Verdict{.code = code};
      }
    }
    return Verdict{};
  };
  const auto event = demand(client,
                            {.doing = fmt::format("read the settings of {}", listed(names)),
                             .op = RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS,
                             .any_broker = type == RD_KAFKA_RESOURCE_TOPIC,
                             .send = send,
                             .verdict = take_configs},
                            call);
  if (!event) {
    return fail(event.error());
  }
  return configs;
}

Result<std::vector<Verdict>> request_topics(const Client& client,
                                            const std::vector<TopicLayout>& layouts,
                                            Creation creation, Call& call) {
  Owners<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topics;
  std::vector<std::string> names;
  for (const TopicLayout& layout : layouts) {
    std::array<char, 256> why{};
    auto* topic = rd_kafka_NewTopic_new(layout.name.c_str(), layout.partitions,
                                        layout.replication_factor, why.data(), why.size());
    if (topic == nullptr) {
      return std::vector(layouts.size(), Verdict{RD_KAFKA_RESP_ERR__INVALID_ARG, why.data()});
    }
    topics.add(topic);
    names.push_back(layout.name);
    for (const auto& [name, value] : layout.config) {
      rd_kafka_NewTopic_set_config(topic, name.c_str(), value.c_str());
    }
  }
  const auto send = [&](auto* options, auto* queue, int) {
    rd_kafka_AdminOptions_set_validate_only(options, creation == Creation::dry_run, nullptr, 0);
    rd_kafka_CreateTopics(client.handle(), topics.all.data(), layouts.size(), options, queue);
  };
  std::vector<Verdict> verdicts;
  const auto take_verdicts = [&](rd_kafka_event_t* reply) {
    verdicts.clear();
    for (const auto* result : array_of(rd_kafka_CreateTopics_result_topics, reply)) {
      verdicts.push_back(readable({.code = rd_kafka_topic_result_error(result),
                                   .text = text_of(rd_kafka_topic_result_error_string(result))}));
    }
    const auto passing = std::ranges::find_if(verdicts, passes, &Verdict::code);
    return passing == verdicts.end() ? Verdict{} : *passing;
  };
  const auto answer = ask(client,
                          {.doing = fmt::format("create topic {}", listed(names)),
                           .op = RD_KAFKA_ADMIN_OP_CREATETOPICS,
                           .first_timeout_ms = 15'000,
                           .send = send,
                           .verdict = take_verdicts},
                          call);
  if (!answer) {
    return fail(answer.error());
  }
  if (answer->verdict.code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    verdicts.assign(layouts.size(), answer->verdict);
  }
  return verdicts;
}

Result<std::set<std::string>> group_members(const Client& client, const std::string& group,
                                            Call& call) {
  const auto send = [&](auto* options, auto* queue, int) {
    const char* name = group.c_str();
    rd_kafka_DescribeConsumerGroups(client.handle(), &name, 1, options, queue);
  };
  std::set<std::string> members;
  const auto take_members = [&](rd_kafka_event_t* reply) {
    for (const auto* found : array_of(rd_kafka_DescribeConsumerGroups_result_groups, reply)) {
      if (const auto* error = rd_kafka_ConsumerGroupDescription_error(found)) {
        return Verdict{.code = rd_kafka_error_code(error)};
      }
      for (std::size_t at = 0; at < rd_kafka_ConsumerGroupDescription_member_count(found); ++at) {
        const auto* member = rd_kafka_ConsumerGroupDescription_member(found, at);
        members.insert(text_of(rd_kafka_MemberDescription_client_id(member)));
      }
    }
    return Verdict{};
  };
  const auto event = demand(client,
                            {.doing = fmt::format("list the members of group '{}'", group),
                             .op = RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS,
                             // librdkafka uses freed memory if this times out before it has reached
                             // the coordinator. So the call ends first, and the client with it.
                             .first_timeout_ms = 200'000,
                             .send = send,
                             .verdict = take_members},
                            call);
  if (!event) {
    return fail(event.error());
  }
  return members;
}

Result<std::map<Partition, std::int64_t>> end_offsets(const Client& client,
                                                      const std::vector<Partition>& partitions,
                                                      rd_kafka_IsolationLevel_t isolation,
                                                      Call& call, rd_kafka_OffsetSpec_t end) {
  const PartitionsHandle wanted{rd_kafka_topic_partition_list_new(0)};
  std::vector<std::string> topics;
  for (const auto& [topic, partition] : partitions) {
    rd_kafka_topic_partition_list_add(wanted.get(), topic.c_str(), partition)->offset = end;
    if (topics.empty() || topics.back() != topic) {
      topics.push_back(topic);
    }
  }
  const auto send = [&](auto* options, auto* queue, int tries) {
    if (tries > 0) {
      std::ignore = describe_topics(client, topics, call);  // So librdkafka learns a new leader.
    }
    const ErrorHandle none{rd_kafka_AdminOptions_set_isolation_level(options, isolation)};
    rd_kafka_ListOffsets(client.handle(), wanted.get(), options, queue);
  };
  std::map<Partition, std::int64_t> ends;
  const auto take_ends = [&](rd_kafka_event_t* reply) {
    for (const auto* info : array_of(rd_kafka_ListOffsets_result_infos, reply)) {
      const auto* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
      if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return Verdict{found->err};
      }
      ends[{found->topic, found->partition}] = found->offset;
    }
    return Verdict{};
  };
  const auto event = demand(client,
                            {.doing = fmt::format("find the end of topic {}", listed(topics)),
                             .op = RD_KAFKA_ADMIN_OP_LISTOFFSETS,
                             .send = send,
                             .verdict = take_ends},
                            call);
  if (!event) {
    return fail(event.error());
  }
  return ends;
}

Result<std::int64_t> end_offset(const Client& client, const std::string& topic,
                                rd_kafka_IsolationLevel_t isolation, Call& call) {
  const auto ends = end_offsets(client, {{topic, 0}}, isolation, call);
  return ends ? Result<std::int64_t>(ends->at({topic, 0})) : fail(ends.error());
}

}  // namespace sinkd::kafka
