#include "core/supervisor/stream.hpp"

#include <fmt/format.h>

#include "core/lifecycle/back_off.hpp"
#include "core/lifecycle/placement.hpp"

namespace sinkd {
namespace {

/// At most this much of a time limit is forgotten in a crash.
constexpr Duration clock_interval = std::chrono::seconds(1);
constexpr Duration shortest_back_off{250};

constexpr std::string_view all_or_nothing =
    "Nothing was delivered: a load with no `key` is all or nothing";
constexpr std::string_view no_next_portion =
    "A load with no `key` cannot go on from here: the next start begins again";

StreamRecord first_record(const std::string& name, std::uint64_t number, WallTime now) {
  return {.number = number, .name = name, .state = {.since = now}};
}

}  // namespace

Stream::Stream(Surroundings& around, std::optional<StreamRecord> last, JobPlan plan,
               Numbers numbers)
    : Runner(around, plan.name),
      numbers_(std::move(numbers)),
      report_(around, last ? *last : first_record(plan.name, numbers_(), around.loop.wall_time())) {
  report_.join_configuration(!last);
  replan(std::move(plan));
  if (is_active(state().phase)) {
    take_up_plan();
  }
}

Glance Stream::own_glance() const {
  Glance glance = Runner::own_glance();
  glance.uncommitted = uncommitted_;
  return glance;
}

void Stream::on_standing_by(bool had_it) {
  follows_placement_ = false;
  retry_.reset();
  patience_.reset();
  clock_.reset();
  report_.presume(had_it ? Agent::no_replica : Agent::crash);
}

void Stream::on_mirrored(const Standing& standing) {
  if (const auto* theirs = std::get_if<StreamRecord>(&standing.record)) {
    report_.mirror(*theirs, numbers_);
  }
}

void Stream::on_taking_over() {
  if (state().phase == Phase::running) {
    const bool was_here = is_replica_of(around_.host.node, record().replica);
    report_.halt_at_once(
        {.phase = Phase::paused, .by = was_here ? Agent::crash : Agent::no_replica});
  }
  if (is_active(state().phase)) {
    take_up_plan();
  }
}

void Stream::on_assigned(const Assignment& assignment) {
  replica_ = assignment.replica;
  follows_placement_ = true;
  if (state().phase == Phase::ready && plan_.stream.value_or(StreamPlan{}).autostart) {
    std::ignore = start(false);
  }
  follow_placement();
}

void Stream::replan(JobPlan plan) {
  plan_ = std::move(plan);
  if (state().phase == Phase::ready) {
    report_.describe(plan_, around_.host.context_for(plan_));
  }
}

void Stream::drop() {
  follows_placement_ = false;
  dispatch(Halt{.phase = Phase::stopped, .by = Agent::reload}, command_grace);
  report_.leave_configuration();
  changed();
}

void Stream::stop_with_daemon(Duration grace) {
  follows_placement_ = false;
  if (standing_by()) {
    report_.presume(Agent::signal);
  } else {
    dispatch(Halt{.phase = Phase::paused, .by = Agent::signal}, grace);
  }
}

Result<> Stream::start(bool fresh) {
  if (is_active(state().phase)) {
    return verdict(false, "started");
  }
  if (has_attempt() && settled()) {
    return refusal(fmt::format("'{}' is being reset", plan_.name), "Wait for that to end.");
  }
  report_.begin_run(numbers_(), fresh);
  take_up_plan();
  dispatch(event::Start{});
  follow_placement();
  return {};
}

Result<> Stream::pause() {
  return verdict(dispatch(Halt{.phase = Phase::paused, .by = Agent::user}), "paused");
}

Result<> Stream::stop(Agent by) {
  return verdict(dispatch(Halt{.phase = Phase::stopped, .by = by}), "stopped");
}

Result<> Stream::resume() {
  const bool accepted = dispatch(event::Resume{});
  follow_placement();
  return verdict(accepted, "resumed");
}

Result<> Stream::finish() {
  const bool accepted = dispatch(event::Finish{});
  if (accepted) {
    cut_over();
  }
  return verdict(accepted, "finished");
}

Result<> Stream::verdict(bool accepted, std::string_view verb) const {
  if (accepted) {
    return {};
  }
  const std::optional<Halt>& halt = state().halt;
  return refusal(
      fmt::format("'{}' is {}{}, so it cannot be {}", plan_.name, halt ? "about to be " : "",
                  name_of(halt ? halt->phase : state().phase), verb),
      fmt::format("`sinkd stream status {}` says more.", plan_.name));
}

bool Stream::dispatch(const StreamEvent& event, Duration grace) {
  const auto taken = step(state(), event, around_.loop.wall_time());
  if (!taken || standing_by()) {
    return false;
  }
  report_.transition(taken->next, replica_);
  watch_the_time();
  if (taken->effect != Effect::none) {
    retry_.reset();
    // With no replica, it is paused again before anything is opened.
    replace_attempt(taken->effect == Effect::open && !replica_.empty(), grace);
  }
  if (taken->effect == Effect::close_and_back_off) {
    back_off_or_give_up();
  }
  if (!has_attempt() && state().halt) {
    on_ended();
  } else if (!has_attempt() && is_terminal(state().phase)) {
    retire_source();
  }
  changed();
  return true;
}

/// For the run that is under way or about to start, or else for a reset.
void Stream::take_up_plan() {
  const StreamRecord& run = record();
  const bool lasts = run.started_at && !run.ended_at;
  Job next{.plan = plan_, .context = around_.host.context_for(plan_)};
  next.context.run_id = run.run_id;
  next.context.run_started_at = run.started_at.value_or(around_.loop.wall_time());
  if (lasts) {
    report_.describe(plan_, next.context);
    next.run = {
        .id = run.run_id, .fresh = run.fresh, .mode = run.mode, .max_events = run.limits.events};
  }
  use(std::move(next));
  if (state().finishing) {
    cut_over();
  }
}

void Stream::follow_placement() {
  if (!follows_placement_) {
    return;
  }
  if (replica_.empty()) {
    dispatch(Halt{.phase = Phase::paused, .by = Agent::no_replica});
  } else if (state().resumes_unaided()) {
    dispatch(event::Resume{});
  } else if (state().phase == Phase::running && record().replica != replica_) {
    report_.transition(state(), replica_);
  }
}

void Stream::back_off_or_give_up() {
  const JobPlan& plan = job()->plan;
  const Instant now = around_.loop.now();
  if (state().failures == 1) {
    give_up_at_ = now + plan.stream.value_or(StreamPlan{}).retry_for;
  }
  // The tries close up towards the end, so that a system that is back in time is noticed.
  const Duration delay =
      std::min(back_off(plan.retry, state().failures, around_.chance()),
               std::max(std::chrono::ceil<Duration>(give_up_at_ - now) / 2, shortest_back_off));
  retry_ = around_.loop.after(delay, [this] { dispatch(event::RetryDue{}); });
  patience_ = around_.loop.at(give_up_at_, [this] {
    if (retry_ || activity().empty()) {
      dispatch(event::OutOfPatience{});
    }
  });
}

void Stream::watch_the_time() {
  const Duration limit = record().limits.elapsed_time;
  clock_.reset();
  if (limit == Duration::zero() || state().phase != Phase::running || state().halt) {
    return;
  }
  clock_ = around_.loop.after(std::min(limit - elapsed(), clock_interval), [this, limit] {
    report_.publish();
    if (elapsed() < limit) {
      watch_the_time();
    } else {
      dispatch(Halt{.phase = Phase::time_limit_reached,
                    .remark = job()->plan.source.provisional ? all_or_nothing : ""});
    }
  });
}

void Stream::on_reset_wanted() {
  if (!is_active(state().phase)) {
    take_up_plan();
  }
  dispatch(event::RetryDue{}, command_grace);
}

void Stream::on_reset(const Ledger& /*ledger*/, std::string note) {
  dispatch(event::WasReset{std::move(note)});
}

bool Stream::on_opened(const Ledger& ledger) {
  if (!dispatch(event::Opened{})) {
    return false;
  }
  report_.hydrated(ledger.hydrated());
  tend_source([] {});  // For the estimates, which a quick copy would be over too soon to give.
  return true;
}

void Stream::on_flowing() {
  dispatch(event::Flowing{});
}

void Stream::on_ended() {
  uncommitted_ = 0;
  vitals_.flow_stopped();
  vitals_.forget_copies();
  if (has_attempt() && !state().halt) {
    return;
  }
  const std::optional<Halt>& halt = state().halt;
  if (halt && halt->phase == Phase::finished && record().mode == Mode::load) {
    // So the next run begins again, and nothing is amiss if the target is dropped meanwhile.
    around_.membership.witness(plan_.name, record().footprint.progress_key, 0);
  }
  if (dispatch(event::Closed{})) {
    follow_placement();
  } else if (!is_active(state().phase)) {
    retire_source();
  }
}

void Stream::on_tended(const Health& health) {
  if (is_active(state().phase)) {
    report_.tended(health);
  }
}

void Stream::claimed(const Ledger& ledger) {
  Runner::claimed(ledger);
  report_.settle_in(Footprint::of(job()->plan, job()->context));
  if (std::optional<RunTerms>& run = job()->run) {
    run->fresh = run->fresh && ledger.run_id() != run->id;
    report_.read(ledger);
  }
}

void Stream::on_staged(Volume volume) {
  uncommitted_ += volume.messages;
  vitals_.flowed(volume.messages);
}

void Stream::on_committed(Volume /*volume*/, const Tally& counted) {
  uncommitted_ = 0;
  report_.count(counted);
  changed();
}

void Stream::hydrated() {
  if (!record().hydrated) {
    vitals_.forget_copies();  // They are up to a second old.
  }
  report_.hydrated(true);
  changed();
}

void Stream::arrived(Arrival arrival) {
  if (arrival == Arrival::event_limit) {
    dispatch(Halt{.phase = Phase::event_limit_reached,
                  .remark = job()->plan.source.provisional ? no_next_portion : ""},
             Duration::zero());
    return;
  }
  tend_source([this, run = job()] {
    if (job() == run && !standing_by()) {
      conclude();
    }
  });
}

/// Whoever cuts over goes by the outcome alone, so a doubt about the rows is no success.
void Stream::conclude() {
  report_.tended({});
  const std::vector<std::string>& doubts = vitals_.health().doubts;
  if (doubts.empty()) {
    dispatch(Halt{.phase = Phase::finished, .by = state().finishing ? Agent::user : Agent::none},
             Duration::zero());
    return;
  }
  const Error doubt{
      .system = job()->plan.source.system,
      .cause = fmt::format("all changes are delivered, but {}", fmt::join(doubts, "; and ")),
      .hints = {"Compare the tables. If the difference is meant, the copy can be used as it is."},
      .recovery = Recovery::needs_operator};
  vitals_.failed();
  dispatch(event::Failed{around_.scrubbed(doubt)}, Duration::zero());
}

}  // namespace sinkd
