#pragma once

#include "core/supervisor/supervisor.hpp"

namespace sinkd {

/// What is said of a retired job whose source cannot be asked. Nothing if it never committed, has
/// been released, or its source keeps nothing for it.
std::optional<std::string> presumed_leavings(const std::string& name, const Retired& job,
                                             const Intent& intent);

/// Asks the sources of retired jobs what those still cost them, such as the log that a
/// replication slot holds.
class Leavings {
 public:
  /// By the name of the job.
  using Warnings = std::map<std::string, std::string>;

  Leavings(Surroundings& around, const Supervisor& supervisor);

  /// A source that is slow to answer is not waited for: its last answer stands.
  void survey(const ConnectionPlans& connections, std::function<void(Warnings)> then);

 private:
  void ask(const ConnectionPlans& connections);
  [[nodiscard]] Warnings warnings() const;

  Surroundings& around_;
  const Supervisor& supervisor_;
  std::unique_ptr<Lane> lane_;
  /// By the job's name and when it retired; empty if all is gone.
  std::map<std::pair<std::string, WallTime>, std::string> answers_;
  int unanswered_ = 0;
  Waiters waiters_;
};

}  // namespace sinkd
