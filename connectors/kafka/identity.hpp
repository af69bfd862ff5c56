#pragma once

#include <string>

#include "connectors/kafka/topics.hpp"
#include "core/model/plan.hpp"

// Which topic a table's records have gone to. A name does not tell: after a deletion it names
// another topic, which lacks them.
namespace sinkd::kafka {

/// Adds to `delta` the entries for `defined` that are missing from it.
void remember_topic(const ClusterState& cluster, const Table& table, const TopicState& topic,
                    const Progress& defined, Delta& delta);

Result<> require_same_cluster(const ClusterState& cluster, const Progress& defined,
                              const JobContext& job);

/// Fails if the table has gone to a topic of another name before.
Result<> require_same_name(const Table& table, const std::string& topic, const Progress& defined,
                           const JobContext& job);

/// Whether the table has gone to the topic before. Fails if it has, and that very topic is gone.
Result<bool> recognize_topic(const Client& client, const Table& table, const TopicState& topic,
                             const Progress& defined, const JobContext& job, Call& call);

/// Fails unless the topic, as seen now, is the one with this id. `table`, if any, goes there.
Result<> require_same_topic(const Client& client, const TopicState& topic, std::string_view id,
                            const Table* table, const JobContext& job, Call& call);

}  // namespace sinkd::kafka
