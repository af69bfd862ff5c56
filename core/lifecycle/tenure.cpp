#include "core/lifecycle/tenure.hpp"

#include <fmt/core.h>

namespace sinkd {

Tenure::Verdict Tenure::judge(const Ledger& ledger, Presence owner_is, const JobPlan& plan,
                              const Owner& self, Instant now) {
  const std::optional<Owner> owner = ledger.owner();
  if (owner && owner->run != self.run && owner->epoch.compares_with(self.epoch)) {
    return owner->epoch.offset < self.epoch.offset ? Verdict::take : Verdict::yield;
  }
  if (overruled_ || !owner || owner->run == self.run) {
    return Verdict::take;
  }
  if (owner_is == Presence::running_it || belongs_to_another_host(ledger, plan, self)) {
    yielded_ = true;
    return Verdict::yield;
  }
  if (owner_is == Presence::gone || (!held_ && !yielded_)) {
    return Verdict::take;
  }
  yielded_ = true;
  if (!neglect_ || neglect_->seal != ledger.seal()) {
    return Verdict::yield_and_look_for_work;
  }
  return now - neglect_->since > plan.commit_interval + plan.stall_after ? Verdict::take
                                                                         : Verdict::yield;
}

void Tenure::work_waits(const Ledger& ledger, Instant now) {
  neglect_ = Neglect{.seal = ledger.seal(), .since = now};
}

bool Tenure::yields() {
  yielded_ = true;
  return !overruled_;
}

void Tenure::taken() {
  *this = Tenure();
  held_ = true;
}

bool belongs_to_another_host(const Ledger& ledger, const JobPlan& plan, const Owner& self) {
  const std::string machine = ledger.owner().value_or(Owner{}).machine;
  return plan.source.per_node && !machine.empty() && !self.machine.empty() &&
         machine != self.machine;
}

Error rival_error(const Ledger& ledger, const JobPlan& plan, const Owner& self) {
  const std::string rival = ledger.owner().value_or(Owner{}).description;
  if (ledger.owner().value_or(Owner{}).epoch.compares_with(self.epoch)) {
    return {
        .system = "sinkd",
        .cause = fmt::format("the cluster has moved '{}' to another member: {}", plan.name, rival),
        .hints = {"This daemon shows its status again once it reaches the coordinator."}};
  }
  if (belongs_to_another_host(ledger, plan, self)) {
    return {.system = "sinkd",
            .cause = fmt::format("the progress of '{}' belongs to a daemon with the same node name "
                                 "on another machine: {}",
                                 plan.name, rival),
            .hints = {"Give each host its own `node`; a cloned image keeps the original's.",
                      fmt::format("If this host replaces that one and has its files, run `sinkd "
                                  "restart {}` to take the progress over.",
                                  plan.name)},
            .recovery = Recovery::needs_operator};
  }
  return {
      .system = "sinkd",
      .cause = fmt::format("another daemon is running '{}': {}", plan.name, rival),
      .hints =
          {plan.source.per_node ? "Stop one of the two daemons, or give it its own `node`."
                                : "Stop one of the two daemons, give it its own `id_prefix`, or "
                                  "let them share the job through its cluster's `coordination`.",
           fmt::format(
               "This one takes over once the other has stopped, or at once on `sinkd restart {}`.",
               plan.name)},
      .recovery = Recovery::needs_operator};
}

Error outdated_error(const Ledger& ledger, const JobPlan& plan) {
  return {.system = "sinkd",
          .cause = fmt::format("this daemon has an earlier `from` for '{}' than it last ran with, "
                               "and a table that is left out would miss changes. It ran on {}",
                               plan.name, ledger.owner().value_or(Owner{}).description),
          .hints = {"Give this daemon the later configuration, and reload it.",
                    fmt::format("To go back to this one, {} {}`.",
                                plan.stream ? "stop the run, and then run `sinkd stream start"
                                            : "run `sinkd restart",
                                plan.name)}};
}

}  // namespace sinkd
