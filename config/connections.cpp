#include "config/connections.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "config/place.hpp"

namespace sinkd::config {

Connections::Connections(const Value& section, const Connectors& connectors)
    : section_(section), connectors_(connectors) {
  std::vector<std::string_view> types;
  types.reserve(connectors.by_type.size());
  for (const auto& [type, read] : connectors.by_type) {
    types.push_back(type);
  }
  for (const auto& [name, entry] : section.entries()) {
    const auto added = by_name_.try_emplace(name).first;
    names_.push_back(added->first);
    const Value type = entry["type"];
    if (!type) {
      type.refuse("is missing", suggest({}, types));
    }
    const std::string word = type.keyword(types);
    if (!type.unknown()) {
      Endpoints endpoints = connectors.by_type.at(word)(entry);
      added->second = {
          .type = word, .endpoints = std::move(endpoints), .digest = entry.place().digest()};
    }
  }
}

/// With no connection to ask, the job's other mistakes can still be found if only one type fits.
template <typename Plan>
void Connections::check_without_connection(const JobEntry& job, Role<Plan> role) const {
  const Value blank(std::make_shared<Value::Place>(
      Value::Place{.reading = section_.place().reading, .in_doubt = true}));
  std::vector<Endpoints> fitting;
  for (const auto& [type, read] : connectors_.by_type) {
    if (Endpoints endpoints = read(blank); endpoints.*role) {
      fitting.push_back(std::move(endpoints));
    }
  }
  if (fitting.size() == 1) {
    (fitting.front().*role)(job);
  }
}

template <typename Plan>
Plan Connections::plan(const JobEntry& job, const Value& end, Role<Plan> role,
                       std::string_view role_name) const {
  const Value reference = end["connection"];
  if (!reference && connectors_.without_connection.*role) {
    return (connectors_.without_connection.*role)(job);
  }
  const auto found = by_name_.find(reference.text());
  if (found == by_name_.end()) {
    check_without_connection(job, role);
    if (reference) {
      refuse_reference(reference, "connection", section_, names_);
    } else {
      reference.refuse("is missing",
                       fmt::format("name the entry of 'connections' that is the {}", role_name));
    }
    return {};
  }
  const auto& [name, connection] = *found;
  if (!(connection.endpoints.*role)) {
    if (!connection.type.empty()) {
      reference.place().note(
          fmt::format("a connection of type {} cannot be a {}", connection.type, role_name));
    }
    return {};
  }
  Plan made = (connection.endpoints.*role)(job);
  made.connection = name;
  return made;
}

SourcePlan Connections::source(const JobEntry& job) const {
  return plan(job, job.from, &Endpoints::source, "source");
}

DestinationPlan Connections::destination(const JobEntry& job) const {
  if (job.into["connection"] && job.into["directory"]) {
    job.into["directory"].refuse("is for files, which need no connection", "remove `connection`");
    return {};
  }
  return plan(job, job.into, &Endpoints::destination, "destination");
}

ForumPlan Connections::forum(const std::string& cluster, const Value& reference) const {
  const auto found = by_name_.find(reference.text());
  if (!reference) {
    reference.refuse("is missing", "name the Kafka connection through which the daemons meet");
  } else if (found == by_name_.end()) {
    refuse_reference(reference, "connection", section_, names_);
  } else if (const Connection& connection = found->second; connection.endpoints.forum) {
    ForumPlan plan = connection.endpoints.forum(cluster);
    plan.digest = connection.digest;
    return plan;
  } else if (!connection.type.empty()) {
    reference.refuse(
        fmt::format("a connection of type {} cannot coordinate a cluster", connection.type),
        "name one of type kafka");
  }
  return {};
}

ConnectionPlans Connections::plans() const {
  ConnectionPlans plans;
  for (const auto& [name, connection] : by_name_) {
    plans.emplace(name, connection.endpoints.connection);
  }
  return plans;
}

std::size_t Connections::digest(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? 0 : found->second.digest;
}

void refuse_reference(const Value& reference, std::string_view kind, const Value& section,
                      const std::vector<std::string_view>& names) {
  if (!reference.unknown() && !section.unknown() && section.place().reading->report.all_read()) {
    reference.place().note_unknown_name(kind, names);
  }
}

}  // namespace sinkd::config
