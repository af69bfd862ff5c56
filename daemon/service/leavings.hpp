#pragma once

#include "core/supervisor/supervisor.hpp"

namespace sinkd {

/// What is said of a dropped sink whose source cannot be asked. Nothing if it never committed, has
/// been released, or its source keeps nothing for it.
std::optional<std::string> presumed_leavings(const SinkRecord& sink, const Intent& intent);

/// Asks the sources of dropped sinks what those still cost them, such as the log that a
/// replication slot holds.
class Leavings {
 public:
  /// By the name of the sink.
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
  std::map<std::uint64_t, std::string> answers_;  ///< By the sink's number; empty if all is gone.
  int unanswered_ = 0;
  Waiters waiters_;
};

}  // namespace sinkd
