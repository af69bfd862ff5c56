#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/connector.hpp"
#include "config/value.hpp"

namespace sinkd::config {

/// The `connections` section, which turns each job's `from` and `into` into plans.
class Connections {
 public:
  Connections(const Value& section, const Connectors& connectors);

  /// After a mistake, the plan may be empty.
  [[nodiscard]] SourcePlan source(const JobEntry& job) const;
  [[nodiscard]] DestinationPlan destination(const JobEntry& job) const;

  /// `reference` is the `connection` of a cluster's `coordination`.
  [[nodiscard]] ForumPlan forum(const std::string& cluster, const Value& reference) const;

  [[nodiscard]] ConnectionPlans plans() const;
  /// Of the connection's settings; 0 if there is none of that name.
  [[nodiscard]] std::size_t digest(const std::string& name) const;

 private:
  struct Connection {
    std::string type;  ///< Empty if it cannot be told.
    Endpoints endpoints;
    std::size_t digest = 0;
  };
  template <typename Plan>
  using Role = std::function<Plan(const JobEntry&)> Endpoints::*;

  template <typename Plan>
  Plan plan(const JobEntry& job, const Value& end, Role<Plan> role,
            std::string_view role_name) const;
  template <typename Plan>
  void check_without_connection(const JobEntry& job, Role<Plan> role) const;

  Value section_;
  const Connectors& connectors_;
  std::map<std::string, Connection> by_name_;
  std::vector<std::string_view> names_;
};

/// Notes that `reference` names no entry of `section`, unless a mistake may have hidden the entry.
void refuse_reference(const Value& reference, std::string_view kind, const Value& section,
                      const std::vector<std::string_view>& names);

}  // namespace sinkd::config
