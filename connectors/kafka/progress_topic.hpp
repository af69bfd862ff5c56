#pragma once

#include <mutex>
#include <utility>

#include "connectors/kafka/producer.hpp"
#include "connectors/kafka/progress_reader.hpp"
#include "connectors/kafka/topics.hpp"

// The compacted topic in which all the jobs of a connection keep their progress.
namespace sinkd::kafka {

/// What the jobs of one connection share.
struct Cluster {
  explicit Cluster(Connection settings) : connection(std::move(settings)) {}

  const Connection connection;
  ProgressReader reader{connection};
  std::map<std::string, Target> targets;  ///< Of each job in the configuration, by its name.
  std::timed_mutex creation;  ///< Of the progress topic, so that one job asks for it and not all.
};

TopicLayout progress_layout(const Connection& connection, const ClusterState& cluster);

/// Creates it if it is not there.
Result<Topic> ensure_progress_topic(Cluster& cluster, const Client& client,
                                    const ClusterState& state, Call& call);

/// Fails on settings that would lose progress. Otherwise returns what there is to warn of.
Result<Findings> review_progress_topic(const Connection& connection, const Topic& topic);

/// What the job has committed before the oldest transaction that is still open.
Result<Progress> peek_progress(Cluster& cluster, const Client& client, const JobContext& job,
                               Call& call);

/// Likewise, with a client of its own.
Result<Progress> peek(Cluster& cluster, const JobContext& job, Call& call);

/// Shuts out the job's earlier writers, then reads all that they committed.
Result<Progress> take_over_progress(Cluster& cluster, Producer& producer, const JobContext& job,
                                    Call& call);

/// Adds the delta to the producer's transaction.
Result<> send_progress(Producer& producer, rd_kafka_topic_t* topic, const JobContext& job,
                       const Delta& delta, Call& call);

/// Removes the job's progress. Creates nothing.
Result<> release(Cluster& cluster, const JobContext& job, Call& call);

}  // namespace sinkd::kafka
