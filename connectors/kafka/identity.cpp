#include "connectors/kafka/identity.hpp"

#include <fmt/core.h>

#include <thread>

#include "connectors/formats/encoder.hpp"
#include "connectors/kafka/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view cluster_entry = "cluster_id";

std::string name_entry(const Table& table) {
  return table_prefix(table.full_name()) + "topic";
}

std::string id_entry(const Table& table, const std::string& topic) {
  return formats::holds_lines(table) ? "topic_id/" + topic : name_entry(table) + "_id";
}

std::string reset_hint(const JobContext& job, const Table* table = nullptr) {
  if (table != nullptr && !formats::holds_lines(*table)) {
    return fmt::format(
        "Run `sinkd reset {} --table {} --yes` to copy the table again, or add `--from-now` to "
        "send only its later changes",
        job.name, shell_word(printable(table->full_name())));
  }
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

void remember_topic(const ClusterState& cluster, const Table& table, const TopicState& topic,
                    const Progress& defined, Delta& delta) {
  const auto remember = [&](const std::string& entry, const std::string& value) {
    if (!value.empty() && !defined.contains(entry)) {
      delta[entry] = value;
    }
  };
  remember(std::string(cluster_entry), cluster.id);
  remember(id_entry(table, topic.name), topic.id);
  if (!formats::holds_lines(table)) {
    remember(name_entry(table), topic.name);
  }
}

Result<> require_same_cluster(const ClusterState& cluster, const Progress& defined,
                              const JobContext& job) {
  const auto id = defined.find(cluster_entry);
  if (id == defined.end() || id->second == cluster.id) {
    return {};
  }
  return fail(
      lasting_error(fmt::format("the job's progress was made in cluster {}, but this is cluster {}",
                                id->second, cluster.id),
                    {"Point `brokers` at the first cluster again", reset_hint(job)}));
}

Result<> require_same_name(const Table& table, const std::string& topic, const Progress& defined,
                           const JobContext& job) {
  const auto name = defined.find(name_entry(table));
  if (name == defined.end() || name->second == topic) {
    return {};
  }
  return fail(lasting_error(
      fmt::format("the `topic` of table '{}' was edited from '{}' to '{}' after it had committed",
                  printable(table.full_name()), name->second, topic),
      {"Undo the edit",
       "Or apply it with `sinkd reload --no-check`. Then: " + reset_hint(job, &table)}));
}

Result<bool> recognize_topic(const Client& client, const Table& table, const TopicState& topic,
                             const Progress& defined, const JobContext& job, Call& call) {
  const auto id = defined.find(id_entry(table, topic.name));
  if (id == defined.end()) {
    return false;
  }
  const auto same = require_same_topic(client, topic, id->second, &table, job, call);
  return same ? Result<bool>(true) : fail(same.error());
}

Result<> require_same_topic(const Client& client, const TopicState& topic, std::string_view id,
                            const Table* table, const JobContext& job, Call& call) {
  const auto fate = fate_of(client, topic, id, call);
  if (!fate || *fate == Fate::same) {
    return fate ? Result<>() : fail(fate.error());
  }
  const std::string_view what = *fate == Fate::deleted ? "deleted" : "deleted and recreated";
  if (topic.name == client.connection().progress_topic) {
    return fail(
        lasting_error(fmt::format("the progress topic '{}' was {}, so the job's progress is gone",
                                  topic.name, what),
                      {reset_hint(job)}));
  }
  return fail(lasting_error(
      fmt::format("topic '{}' was {}, and the records sent to it are gone", topic.name, what),
      {reset_hint(job, table)}));
}

}  // namespace sinkd::kafka
