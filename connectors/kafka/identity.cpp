#include "connectors/kafka/identity.hpp"

#include <fmt/core.h>

#include <thread>

#include "connectors/kafka/errors.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view cluster_entry = "cluster_id";

std::string topic_entry(const TopicState& topic) {
  return "topic_id/" + topic.name;
}

std::string reset_hint(const JobContext& job) {
  return fmt::format(
      "Run `sinkd reset {0} --yes` to send again all that the source still holds, or `sinkd reset "
      "{0} --from-now --yes` to skip to the present",
      job.name);
}

enum class Fate : std::uint8_t { same, deleted, recreated };

Fate compare(const TopicState& state, std::string_view id) {
  if (state.presence == Presence::missing) {
    return Fate::deleted;
  }
  return state.presence == Presence::present && state.id != id ? Fate::recreated : Fate::same;
}

/// A broker may lag behind the others, so a change counts only if it is still there after a moment.
Result<Fate> fate_of(const Client& client, const TopicState& seen, std::string_view id,
                     Call& call) {
  Fate fate = compare(seen, id);
  for (int looks = 0; fate != Fate::same && looks < 5 && call.remaining() > 200ms; ++looks) {
    std::this_thread::sleep_for(call.stopped() ? 0ms : 60ms);
    const auto states = describe_topics(client, {seen.name}, call);
    if (!states) {
      return fail(states.error());
    }
    fate = compare(states->front(), id);
  }
  return fate;
}

}  // namespace

Delta remember_topic(const ClusterState& cluster, const TopicState& topic,
                     const Progress& defined) {
  Delta delta{{std::string(cluster_entry), cluster.id}, {topic_entry(topic), topic.id}};
  std::erase_if(delta, [&](const auto& entry) {
    return entry.second->empty() || defined.contains(entry.first);
  });
  return delta;
}

Result<bool> recognize_topic(const Client& client, const ClusterState& cluster,
                             const TopicState& topic, const Progress& defined,
                             const JobContext& job, Call& call) {
  if (const auto id = defined.find(cluster_entry);
      id != defined.end() && id->second != cluster.id) {
    return fail(lasting_error(
        fmt::format("the sink's progress was made in cluster {}, but this is cluster {}",
                    id->second, cluster.id),
        {"Point `brokers` at the first cluster again", reset_hint(job)}));
  }
  const auto id = defined.find(topic_entry(topic));
  if (id == defined.end()) {
    return false;
  }
  const auto same = require_same_topic(client, topic, id->second, job, call);
  return same ? Result<bool>(true) : fail(same.error());
}

Result<> require_same_topic(const Client& client, const TopicState& topic, std::string_view id,
                            const JobContext& job, Call& call) {
  const auto fate = fate_of(client, topic, id, call);
  if (!fate || *fate == Fate::same) {
    return fate ? Result<>() : fail(fate.error());
  }
  const std::string_view what = *fate == Fate::deleted ? "deleted" : "deleted and recreated";
  if (topic.name == client.connection().progress_topic) {
    return fail(
        lasting_error(fmt::format("the progress topic '{}' was {}, so the sink's progress is gone",
                                  topic.name, what),
                      {reset_hint(job)}));
  }
  return fail(lasting_error(
      fmt::format("topic '{}' was {}, and the records sent to it are gone", topic.name, what),
      {reset_hint(job)}));
}

}  // namespace sinkd::kafka
