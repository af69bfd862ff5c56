#pragma once

#include "connectors/kafka/topics.hpp"
#include "core/model/forum.hpp"

namespace sinkd::kafka {

/// Where one cluster of daemons meets.
struct Venue {
  Connection connection;
  std::string name;  ///< Of the topic, and of the group.
};

/// Creates it if it is missing.
Result<TopicState> ensure_forum_topic(const Client& client, const Venue& venue, Call& call);
/// Changes nothing.
Result<Findings> review_forum_topic(const Client& client, const Venue& venue, Call& call);

std::unique_ptr<ForumReader> make_forum_reader(const Venue& venue, const Log& log);
std::unique_ptr<ForumWriter> make_forum_writer(const Venue& venue, const Log& log);

}  // namespace sinkd::kafka
