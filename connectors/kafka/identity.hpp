#pragma once

#include <string>

#include "connectors/kafka/topics.hpp"
#include "core/model/plan.hpp"

// Which topic a job's records have gone to. A name does not tell: after a deletion it names
// another topic, which lacks them.
namespace sinkd::kafka {

/// The entries for `defined` that are missing from it.
Delta remember_topic(const ClusterState& cluster, const TopicState& topic, const Progress& defined);

/// Whether the job has used the topic before. Fails if it has, and that very topic is gone.
Result<bool> recognize_topic(const Client& client, const ClusterState& cluster,
                             const TopicState& topic, const Progress& defined,
                             const JobContext& job, Call& call);

/// Fails unless the topic, as seen now, is the one with this id.
Result<> require_same_topic(const Client& client, const TopicState& topic, std::string_view id,
                            const JobContext& job, Call& call);

}  // namespace sinkd::kafka
