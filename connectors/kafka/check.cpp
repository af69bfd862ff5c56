#include "connectors/kafka/check.hpp"

#include <fmt/core.h>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/identity.hpp"
#include "connectors/kafka/progress_topic.hpp"
#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/transaction_errors.hpp"

namespace sinkd::kafka {
namespace {

/// Each part stops at its first problem, and otherwise returns what else it has to say.
class Check {
 public:
  Check(const Client& client, const ClusterState& cluster, const JobContext& job, Call& call)
      : client_(client), cluster_(cluster), job_(job), call_(call) {}

  Result<Findings> progress_topic() {
    const auto topic = find_topic(client_, connection_.progress_topic, progress_operations, call_);
    if (!topic) {
      return fail(topic.error());
    }
    if (topic->state.presence == Presence::missing) {
      return creation(progress_layout(connection_, cluster_));
    }
    auto findings = review_progress_topic(connection_, *topic);
    return findings ? with_shortage(*findings, *topic) : findings;
  }

  Result<Findings> data_topic(const TopicLayout& layout, const Progress& defined) {
    const auto topic = find_topic(client_, layout.name, data_operations, call_);
    const auto known = topic
                           ? recognize_topic(client_, cluster_, topic->state, defined, job_, call_)
                           : fail(topic.error());
    if (!known) {
      return fail(known.error());
    }
    const bool missing = topic->state.presence == Presence::missing;
    auto findings =
        missing ? creation(layout) : with_shortage(review_durability(connection_, *topic), *topic);
    if (findings &&
        text_in(topic->config.value_or(layout.config), "cleanup.policy").contains("compact")) {
      findings->push_back(
          warning(fmt::format("topic '{}' is compacted, and a file's lines share one key, so the "
                              "broker will keep only the last line of each file",
                              layout.name),
                  {alter_command(connection_, layout.name, "cleanup.policy=delete")}));
    }
    return findings;
  }

  Result<Findings> transactions() {
    const auto possible = require_transactions(client_, job_, call_);
    return possible ? Result<Findings>() : fail(possible.error());
  }

 private:
  Result<Findings> creation(const TopicLayout& layout) {
    if (auto possible = create_topic(client_, layout, Creation::dry_run, call_); !possible) {
      return fail(possible.error());
    }
    return Findings{{.severity = Severity::note,
                     .text = fmt::format("kafka: topic '{}' will be created", layout.name)}};
  }

  static Findings with_shortage(Findings findings, const Topic& topic) {
    if (const auto shortage = replica_shortage(topic.state, topic.config)) {
      findings.push_back(warning(shortage->cause, shortage->hints));
    }
    return findings;
  }

  const Client& client_;
  const Connection& connection_ = client_.connection();
  const ClusterState& cluster_;
  const JobContext& job_;
  Call& call_;
};

}  // namespace

Findings check_cluster(const Client& client, const Target& target, const Progress& defined,
                       const JobContext& job, Call& call) {
  const auto cluster = describe_cluster(client, call);
  if (!cluster) {
    return {Finding::problem(cluster.error())};
  }
  Check check(client, *cluster, job, call);
  Findings all;
  for (const Result<Findings>& part :
       {check.progress_topic(), check.data_topic(target.topic, defined), check.transactions()}) {
    const Findings findings = part ? *part : Findings{Finding::problem(part.error())};
    all.insert(all.end(), findings.begin(), findings.end());
  }
  return all;
}

}  // namespace sinkd::kafka
