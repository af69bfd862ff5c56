#pragma once

#include "core/lifecycle/tenure.hpp"
#include "core/supervisor/journal.hpp"
#include "core/supervisor/membership.hpp"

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

  /// Likewise, for whoever else owns this progress.
  [[nodiscard]] Presence presence_of_owner(const Ledger& ledger, const std::string& job,
                                           const Call& call) const {
    const Duration patience = std::min<Duration>(call.remaining() / 2, std::chrono::seconds(2));
    const std::optional<Owner> owner = ledger.owner();
    return owner && owner->run != self.run ? ask(*owner, job, patience) : Presence::gone;
  }

  [[nodiscard]] JobContext context_for(const JobPlan& plan) const {
    return {.name = plan.name,
            .node = node,
            .progress_key =
                plan.destination.id_prefix + plan.name + (plan.source.per_node ? "." + node : ""),
            .destination_place = plan.destination.place,
            .scratch_dir = scratch_dir,
            .commit_interval = plan.commit_interval,
            .memory = memory,
            .log = log_for(plan.name)};
  }
};

/// What all of a daemon's jobs share.
struct Surroundings {
  Loop& loop;
  Journal& journal;
  Membership& membership;
  Host host;
  /// Makes a connector's text fit to store and to show: no secrets, no control characters.
  std::function<std::string(std::string_view)> scrub;
  /// A random number from 0 to 1.
  std::function<double()> chance;

  [[nodiscard]] Error scrubbed(Error error) const {
    error.cause = scrub(error.cause);
    for (std::string& hint : error.hints) {
      hint = scrub(hint);
    }
    return error;
  }
};

}  // namespace sinkd
