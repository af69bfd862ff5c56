#include "connectors/kafka/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/identity.hpp"
#include "connectors/kafka/progress_topic.hpp"
#include "connectors/kafka/schema_registry.hpp"
#include "connectors/kafka/survey.hpp"
#include "connectors/kafka/transaction_errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

/// Each part stops at its first problem, and notes what else it has to say.
class Check {
 public:
  Check(const Client& client, const Target& target, const Progress& defined, const JobContext& job,
        Call& call)
      : client_(client), target_(target), defined_(defined), job_(job), call_(call) {}

  Findings run(const Tables& tables) && {
    const auto cluster = describe_cluster(client_, call_);
    if (!note(cluster ? require_same_cluster(*cluster, defined_, job_) : fail(cluster.error()))) {
      return findings_;
    }
    note(progress_topic(*cluster));
    TopicNames names(connection_, target_);
    if (const auto assignment = assign_topics(names, tables, defined_, job_); note(assignment)) {
      for (const Assignment& group : in_groups(*assignment)) {
        note(data_topics(group));
      }
      encodings(*assignment);
    }
    note(require_transactions(client_, job_, call_));
    return findings_;
  }

 private:
  /// Says whether it is a success.
  template <typename T>
  bool note(const Result<T>& result) {
    if (!result) {
      findings_.push_back(Finding::problem(result.error()));
    }
    return result.has_value();
  }

  void add(const Findings& more) { findings_.insert(findings_.end(), more.begin(), more.end()); }

  Result<> progress_topic(const ClusterState& cluster) {
    const auto topic = find_topic(client_, connection_.progress_topic, progress_operations, call_);
    if (!topic) {
      return fail(topic.error());
    }
    if (topic->state.presence == Presence::missing) {
      return creation({progress_layout(connection_, cluster)});
    }
    const auto findings = review_progress_topic(connection_, *topic);
    if (!findings) {
      return fail(findings.error());
    }
    add(*findings);
    shortage(*topic);
    return {};
  }

  Result<> data_topics(const Assignment& group) {
    auto survey = survey_topics(client_, group, target_.topic, defined_, job_, call_);
    if (!survey) {
      return fail(survey.error());
    }
    for (Topic& topic : survey->topics) {
      if (topic.state.presence == Presence::present) {
        add(review_durability(connection_, topic));
        shortage(topic);
      }
      topic.config = topic.config.value_or(target_.topic.config);
      if (topic.compacted()) {
        for (const TableRef& table : group.at(topic.state.name)) {
          compaction(topic.state.name, *table);
        }
      }
    }
    return creation(survey->to_create);
  }

  void compaction(const std::string& topic, const Table& table) {
    const std::string fix = alter_command(connection_, topic, "cleanup.policy=delete");
    const std::string start = fmt::format("topic '{}' is compacted", topic);
    if (formats::holds_lines(table)) {
      add({warning(start + ", and a file's lines share one key, so the broker will keep only the "
                           "last line of each file",
                   {fix})});
    } else if (table.key.empty()) {
      add({Finding::problem(lasting_error(
          fmt::format("{}, so it takes no record without a key, and table '{}' has none", start,
                      printable(table.full_name())),
          {"Name the table's unique columns in `key`", "Or run: " + fix}))});
    } else if (target_.encoding.envelope == formats::Envelope::append) {
      add({warning(start + ", so the broker will keep only the last change of each row", {fix})});
    }
  }

  void encodings(const Assignment& assignment) {
    SchemaRegistry registry(connection_, SchemaRegistry::Mode::dry_run);
    for (const auto& [topic, tables] : assignment) {
      for (const TableRef& table : tables) {
        const auto encoder = formats::make_encoder(target_.encoding, *table,
                                                   registry.registrar(topic, *table, call_));
        // A registry that is away would be so for each of the others.
        if (!note(encoder) && encoder.error().recovery == Recovery::retry) {
          return;
        }
      }
    }
  }

  Result<> creation(const std::vector<TopicLayout>& layouts) {
    if (auto possible = create_topics(client_, layouts, Creation::dry_run, call_); !possible) {
      return possible;
    }
    for (const TopicLayout& layout : layouts) {
      add({{.severity = Severity::note,
            .text = fmt::format("kafka: topic '{}' will be created", layout.name)}});
    }
    return {};
  }

  void shortage(const Topic& topic) {
    if (const auto trouble = replica_shortage(topic.state, topic.config)) {
      add({warning(trouble->cause, trouble->hints)});
    }
  }

  const Client& client_;
  const Connection& connection_ = client_.connection();
  const Target& target_;
  const Progress& defined_;
  const JobContext& job_;
  Call& call_;
  Findings findings_;
};

}  // namespace

Findings check_target(const Client& client, const Target& target, const Tables& tables,
                      const Progress& defined, const JobContext& job, Call& call) {
  return Check(client, target, defined, job, call).run(tables);
}

}  // namespace sinkd::kafka
