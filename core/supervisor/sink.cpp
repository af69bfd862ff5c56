#include "core/supervisor/sink.hpp"

#include <fmt/core.h>

#include "core/lifecycle/back_off.hpp"
#include "core/lifecycle/placement.hpp"

namespace sinkd {

Sink::Sink(Surroundings& around, SinkRecord record, JobPlan plan)
    : Runner(around, plan.name), report_(around, std::move(record)) {
  replan(std::move(plan));
}

Glance Sink::own_glance() const {
  Glance glance = Runner::own_glance();
  glance.blocked = job()->hindsight.blocker && record().state.placed();
  return glance;
}

void Sink::on_standing_by(bool had_it) {
  retry_.reset();
  report_.presume(had_it ? Pause::replica_dropped : Pause::daemon_died);
}

void Sink::on_mirrored(const Standing& standing) {
  const auto* theirs = std::get_if<SinkRecord>(&standing.record);
  if (theirs != nullptr && theirs->state.status != Status::dropped) {
    report_.mirror(*theirs);
  }
}

void Sink::strand(const Error& why) {
  dispatch(event::Stranded{around_.scrubbed(why)});
}

void Sink::on_taking_over() {
  replan(plan());
  job()->hindsight.tenure = {};
  if (record().state.placed()) {
    const bool was_here = is_replica_of(around_.host.node, record().state.replica);
    dispatch(event::Unplaced{was_here ? Pause::daemon_died : Pause::replica_dropped});
  }
}

void Sink::on_assigned(const Assignment& assignment) {
  const bool runs = !assignment.paused_by_user && !assignment.replica.empty();
  if (assignment.replica_dropped && record().state.placed()) {
    dispatch(event::Unplaced{Pause::replica_dropped});
  }
  if (!runs) {
    dispatch(event::Unplaced{assignment.paused_by_user ? Pause::user : Pause::no_replica});
  } else if (assignment.replica != record().state.replica) {
    dispatch(event::Placed{assignment.replica});
  } else if (plan_is_new_) {
    dispatch(event::Restart{});
  }
  plan_is_new_ = false;
}

void Sink::replan(JobPlan plan) {
  Job next{.context = around_.host.context_for(plan)};
  next.plan = std::move(plan);
  if (job() && job()->context.progress_key == next.context.progress_key) {
    next.hindsight.tenure = job()->hindsight.tenure;
  }
  report_.describe(next.plan, next.context);
  use(std::move(next));
  plan_is_new_ = true;
}

void Sink::restart() {
  job()->hindsight.tenure.overrule();
  dispatch(event::Restart{});
}

void Sink::stop_with_daemon(Duration grace) {
  if (standing_by()) {
    report_.presume(Pause::daemon_stopped);
  } else {
    dispatch(event::Unplaced{Pause::daemon_stopped}, grace);
  }
}

void Sink::skip(Done done) {
  const std::optional<Blocker>& blocker = job()->hindsight.blocker;
  if (!own_glance().blocked) {
    done(refusal(fmt::format("no record is blocking '{}'{}", record().name,
                             blocker ? " while it is paused" : ""),
                 fmt::format("`sinkd status {}` says what it is doing.", record().name)));
    return;
  }
  job()->hindsight.may_skip.insert(blocker->record_id);
  const auto passed = [blocked_job = job(), id = blocker->record_id] {
    return !blocked_job->hindsight.blocker || blocked_job->hindsight.blocker->record_id != id;
  };
  dispatch(event::Restart{});
  when([this] { return record().state.status != Status::starting; }, plan().stall_after * 2,
       [passed, name = record().name, done = std::move(done)](bool /*in_time*/) mutable {
         done(passed() ? Result<>()
                       : refusal(fmt::format("'{}' has not got past the record yet", name),
                                 fmt::format("It will skip it when it can; see `sinkd status {}`.",
                                             name)));
       });
}

void Sink::dispatch(const SinkEvent& event, Duration grace) {
  const std::optional<Step> taken = step(record().state, event, around_.loop.wall_time());
  if (!taken) {
    return;
  }
  std::optional<WallTime> next_retry_at;
  if (taken->effect != Effect::none) {
    retry_.reset();
  }
  if (taken->effect == Effect::close_and_back_off) {
    const Duration delay = back_off(plan().retry, taken->next.failures, around_.chance());
    next_retry_at = taken->next.since + delay;
    retry_ = around_.loop.after(delay, [this] { dispatch(event::RetryDue{}); });
  }
  counting_ = counting_ && taken->effect != Effect::open;
  report_.transition(*taken, next_retry_at);
  if (taken->effect != Effect::none) {
    vitals_.flow_stopped();
    replace_attempt(taken->effect == Effect::open, grace);
  }
  changed();
}

void Sink::set_hydrated(bool hydrated) {
  if (record().hydrated != hydrated) {
    vitals_.forget_copies();  // They are up to a second old.
    report_.hydrated(hydrated);
    changed();
  }
}

void Sink::on_reset(const Ledger& ledger, std::string note) {
  set_hydrated(ledger.hydrated());
  dispatch(event::WasReset{std::move(note)});
}

bool Sink::on_opened(const Ledger& ledger) {
  counting_ = true;
  set_hydrated(ledger.hydrated());
  dispatch(event::Opened{});
  return record().state.placed();
}

void Sink::on_staged(Volume volume) {
  if (counting_) {
    report_.staged(volume);
  }
}

void Sink::on_committed(Volume volume, const Tally& /*counted*/) {
  volume = counting_ ? volume : Volume{};
  report_.committed(volume);
  if (record().state.placed()) {
    vitals_.flowed(volume.messages);
  }
  changed();
}

}  // namespace sinkd
