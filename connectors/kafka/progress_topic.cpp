#include "connectors/kafka/progress_topic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/leftovers.hpp"
#include "connectors/kafka/progress_record.hpp"
#include "connectors/kafka/properties.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

/// Readers stop at the oldest open transaction, whoever's it is, and our newest record may lie
/// beyond that. To resume from an older one would repeat data.
Result<> await_open_transactions(const Client& client, std::int64_t end, Call& call) {
  const Connection& connection = client.connection();
  const std::string& topic = connection.progress_topic;
  const Wait wait(client, call, fmt::format("read the progress topic '{}'", topic));
  std::optional<Link::Trouble> suspicion;
  for (Duration pause = 5ms;; pause = std::min<Duration>(2 * pause, 200ms)) {
    const auto stable = end_offset(client, topic, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, call);
    if (!stable) {
      return fail(call.over() ? wait.timed_out(suspicion) : stable.error());
    }
    if (*stable >= end) {
      return {};
    }
    suspicion = {
        .cause =
            fmt::format("another writer has an open transaction on it, from offset {}", *stable),
        .hints = {"The job resumes when that transaction ends or times out",
                  fmt::format("To find its writer: {} describe-producers --topic {} --partition 0",
                              kafka_tool(connection, "transactions"), topic)}};
    std::this_thread::sleep_for(Duration(wait.step_ms(pause)));
    if (auto error = wait.over(suspicion)) {
      return fail(*error);
    }
  }
}

Result<Progress> read_to(Cluster& cluster, const JobContext& job, std::int64_t end, Call& call) {
  return end == 0 ? Progress{} : cluster.reader.read(job, end, call);
}

}  // namespace

TopicLayout progress_layout(const Connection& connection, const ClusterState& cluster) {
  // Every start reads the whole topic, so keep it short. The segment being written is never
  // compacted, and each commit leaves a marker that stays for delete.retention.ms.
  return {.name = connection.progress_topic,
          .partitions = 1,
          .replication_factor = std::clamp(static_cast<int>(cluster.brokers.size()), 1, 3),
          .config = {{"cleanup.policy", "compact"},
                     {"delete.retention.ms", "600000"},
                     {"segment.bytes", "4194304"}},
          .is_our_own = true};
}

Result<Topic> ensure_progress_topic(Cluster& cluster, const Client& client,
                                    const ClusterState& state, Call& call) {
  const std::string& name = cluster.connection.progress_topic;
  const Wait wait(client, call, fmt::format("create topic '{}'", name));
  std::unique_lock turn(cluster.creation, std::defer_lock);
  while (true) {
    auto topic = find_topic(client, name, progress_operations, call);
    if (!topic || topic->state.presence == Presence::present) {
      return topic;
    }
    if (turn.owns_lock()) {
      const auto created =
          create_topics(client, {progress_layout(cluster.connection, state)}, Creation::real, call);
      const auto made =
          created ? await_topics(client, {name}, progress_operations, call) : fail(created.error());
      return made ? Result<Topic>(made->front()) : fail(made.error());
    }
    while (!turn.try_lock_for(Duration(wait.step_ms()))) {
      if (auto error = wait.over()) {
        return fail(*error);
      }
    }
  }
}

Result<Findings> review_progress_topic(const Connection& connection, const Topic& topic) {
  const std::string& name = topic.state.name;
  if (topic.state.partitions != 1) {
    return fail(lasting_error(
        fmt::format("the progress topic '{}' has {} partitions, and must have exactly one", name,
                    topic.state.partitions),
        {"If it holds no progress, delete it or create it again with one partition; or name "
         "another in the connection's `progress_topic`"}));
  }
  Findings findings = review_durability(connection, topic);
  const Config config = topic.config.value_or(Config{{"cleanup.policy", "compact"}});
  const std::string policy = text_in(config, "cleanup.policy");
  const std::string fix =
      "Compact it: " + alter_command(connection, name, "cleanup.policy=compact");
  for (const std::string_view retention : {"retention.ms", "retention.bytes"}) {
    if (policy.contains("delete") && number_in(config, retention).value_or(-1) >= 0) {
      return fail(lasting_error(
          fmt::format("the progress topic '{}' has cleanup.policy={} and {}={}, so the broker "
                      "would delete progress",
                      name, policy, retention, text_in(config, retention)),
          {fix}));
    }
  }
  if (!policy.contains("compact")) {
    findings.push_back(warning(
        fmt::format("the progress topic '{}' is not compacted, so starts get ever slower", name),
        {fix}));
  }
  return findings;
}

Result<Progress> peek_progress(Cluster& cluster, const Client& client, const JobContext& job,
                               Call& call) {
  const std::string& name = cluster.connection.progress_topic;
  const auto topic = find_topic(client, name, {"Read"}, call);
  if (!topic) {
    return fail(topic.error());
  }
  if (topic->state.presence == Presence::missing) {
    return Progress{};
  }
  const auto end = end_offset(client, name, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, call);
  return end ? read_to(cluster, job, *end, call) : fail(end.error());
}

Result<Progress> peek(Cluster& cluster, const JobContext& job, Call& call) {
  const auto client = Client::make(cluster.connection, {.log = job.log});
  return client ? peek_progress(cluster, **client, job, call) : fail(client.error());
}

Result<Progress> take_over_progress(Cluster& cluster, Producer& producer, const JobContext& job,
                                    Call& call) {
  Result<> fenced = producer.fence(call);
  fenced = fenced ? abort_leftovers(producer, {{cluster.connection.progress_topic, 0}},
                                    progress_record_key(job.progress_key, "aborted"), call)
                  : fenced;
  if (!fenced) {
    return fail(fenced.error());
  }
  const auto end = end_offset(producer.client(), cluster.connection.progress_topic,
                              RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, call);
  if (!end) {
    return fail(end.error());
  }
  const auto settled = await_open_transactions(producer.client(), *end, call);
  return settled ? read_to(cluster, job, *end, call) : fail(settled.error());
}

Result<> send_progress(Producer& producer, rd_kafka_topic_t* topic, const JobContext& job,
                       const Delta& delta, Call& call) {
  for (const auto& [entry, value] : delta) {
    const std::string key = progress_record_key(job.progress_key, entry);
    const std::string text = value ? progress_record_value(*value) : "";
    rd_kafka_message_t message = make_message(0, key, value ? text : std::string_view());
    if (auto sent = producer.send(topic, {&message, 1}, nullptr, call); !sent) {
      return sent;
    }
  }
  return {};
}

Result<> release(Cluster& cluster, const JobContext& job, Call& call) {
  const std::string& name = cluster.connection.progress_topic;
  const auto producer = Producer::make(cluster.connection, job, {});
  if (!producer) {
    return fail(producer.error());
  }
  const Client& client = (*producer)->client();
  const auto found = find_topic(client, name, progress_operations, call);
  if (!found || found->state.presence == Presence::missing) {
    return found ? Result<>() : fail(found.error());
  }
  const auto topic = client.topic(name);
  const auto progress =
      topic ? take_over_progress(cluster, **producer, job, call) : fail(topic.error());
  if (!progress) {
    return fail(progress.error());
  }
  Delta removal;
  for (const std::string& entry : std::views::keys(*progress)) {
    removal[entry] = std::nullopt;
  }
  const auto sent = send_progress(**producer, topic->get(), job, removal, call);
  return sent ? (*producer)->commit(call) : sent;
}

}  // namespace sinkd::kafka
