#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/kafka/topic_names.hpp"
#include "connectors/kafka/topics.hpp"
#include "core/model/plan.hpp"

// What `check` and `define` both find out about tables' topics, before anything is changed.
namespace sinkd::kafka {

/// The tables that go to each topic.
using Assignment = std::map<std::string, Tables>;

/// Fails if a table can have no topic, or has had another.
Result<Assignment> assign_topics(TopicNames& names, const Tables& tables, const Progress& defined,
                                 const JobContext& job);

/// Parts that are each small enough for one request.
std::vector<Assignment> in_groups(Assignment assignment);

struct Survey {
  std::vector<Topic> topics;           ///< In the order of their names.
  std::vector<TopicLayout> to_create;  ///< Those that are missing, and that no table has used.
};

/// Fails if a topic is not ours to use, or not the one that its tables have gone to.
Result<Survey> survey_topics(const Client& client, const Assignment& group,
                             const TopicLayout& layout, const Progress& defined,
                             const JobContext& job, Call& call);

std::vector<std::string> topics_of(const Assignment& assignment);

}  // namespace sinkd::kafka
