#include "connectors/kafka/survey.hpp"

#include <ranges>

#include "connectors/kafka/identity.hpp"

namespace sinkd::kafka {

Result<Assignment> assign_topics(TopicNames& names, const Tables& tables, const Progress& defined,
                                 const JobContext& job) {
  Assignment assignment;
  for (const TableRef& table : tables) {
    const auto name = names.of(*table);
    const auto same = name ? require_same_name(*table, *name, defined, job) : fail(name.error());
    if (!same) {
      return fail(same.error());
    }
    assignment[*name].push_back(table);
  }
  return assignment;
}

std::vector<Assignment> in_groups(Assignment assignment) {
  constexpr std::size_t group_size = 50;
  std::vector<Assignment> groups;
  while (!assignment.empty()) {
    if (groups.empty() || groups.back().size() == group_size) {
      groups.emplace_back();
    }
    groups.back().insert(assignment.extract(assignment.begin()));
  }
  return groups;
}

Result<Survey> survey_topics(const Client& client, const Assignment& group,
                             const TopicLayout& layout, const Progress& defined,
                             const JobContext& job, Call& call) {
  auto topics = find_topics(client, topics_of(group), data_operations, call);
  if (!topics) {
    return fail(topics.error());
  }
  Survey survey{.topics = std::move(*topics)};
  for (const Topic& topic : survey.topics) {
    bool used = false;
    for (const TableRef& table : group.at(topic.state.name)) {
      const auto known = recognize_topic(client, *table, topic.state, defined, job, call);
      if (!known) {
        return fail(known.error());
      }
      used = used || *known;
    }
    if (topic.state.presence == Presence::missing && !used) {
      survey.to_create.push_back(layout.named(topic.state.name));
    }
  }
  call.moved("looking up topics");
  return survey;
}

std::vector<std::string> topics_of(const Assignment& assignment) {
  const auto names = std::views::keys(assignment);
  return {names.begin(), names.end()};
}

}  // namespace sinkd::kafka
