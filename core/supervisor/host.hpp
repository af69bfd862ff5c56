#pragma once

#include "core/lifecycle/tenure.hpp"

namespace sinkd {

/// Who this daemon is to its jobs. Any thread may use a copy.
struct Host {
  std::string node;
  Owner self;
  std::filesystem::path scratch_dir;
  MemoryBudget memory{0};
  std::function<Log(const std::string& job)> log_for = [](const std::string&) {
    return JobContext().log;
  };
  /// For the line that tells of a job's new state.
  std::function<Log(const std::string& job, std::string_view state)> log_of_change =
      [](const std::string&, std::string_view) { return JobContext().log; };

  /// Asks another daemon whether it runs the job, and waits this long at most.
  std::function<Presence(const Owner&, const std::string& job, Duration)> ask =
      [](const Owner&, const std::string&, Duration) { return Presence::unknown; };

  /// Likewise, for whoever else owns this progress. A fellow member is not asked: the cluster
  /// decides.
  [[nodiscard]] Presence presence_of_owner(const Ledger& ledger, const std::string& job,
                                           const Call& call) const {
    const Duration patience = std::min<Duration>(call.remaining() / 2, std::chrono::seconds(2));
    const std::optional<Owner> owner = ledger.owner();
    const bool stranger =
        owner && owner->run != self.run && !owner->epoch.compares_with(self.epoch);
    return stranger ? ask(*owner, job, patience) : Presence::gone;
  }

  [[nodiscard]] JobContext context_for(const JobPlan& plan) const {
    return {.name = plan.name,
            .node = node,
            .progress_key =
                plan.destination.id_prefix + plan.name + (plan.source.per_node ? "." + node : ""),
            .destination_place = plan.destination.place,
            .scratch_dir = scratch_dir,
            .commit_interval = plan.commit_interval,
            .shared = plan.shared,
            .memory = memory,
            .log = log_for(plan.name)};
  }
};

}  // namespace sinkd
