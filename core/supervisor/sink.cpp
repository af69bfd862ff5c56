#include "core/supervisor/sink.hpp"

#include <fmt/core.h>

#include "core/lifecycle/back_off.hpp"

namespace sinkd {
namespace {

/// A skipped record is noted before its commit, unless the state disk takes longer than this.
constexpr Duration rejection_patience = std::chrono::seconds(5);

std::unexpected<Error> refusal(std::string cause, std::string hint) {
  return fail({.system = "sinkd",
               .cause = std::move(cause),
               .hints = {std::move(hint)},
               .recovery = Recovery::needs_operator});
}

}  // namespace

Sink::Sink(Surroundings& around, SinkRecord record, JobPlan plan)
    : around_(around),
      report_(around, std::move(record)),
      source_(around.loop, plan.name, std::bind_front(&SinkReport::tended, &report_)),
      waiters_(around.loop) {
  replan(std::move(plan));
  if (this->record().state.placed()) {
    dispatch(event::Unplaced{Pause::daemon_died});
  }
}

std::string Sink::activity() const {
  const bool at_destination = attempt_ && !attempt_->activity().empty();
  const std::string& in_a_call = at_destination ? attempt_->activity() : source_.activity();
  return in_a_call.empty() ? report_.health().activity : around_.scrub(in_a_call);
}

void Sink::assign(const Assignment& assignment) {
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
  proceed();
}

void Sink::replan(JobPlan plan) {
  auto job = std::make_shared<Job>(Job{.context = around_.host.context_for(plan)});
  job->plan = std::move(plan);
  if (job_ && job_->context.progress_key == job->context.progress_key) {
    job->hindsight.tenure = job_->hindsight.tenure;
  }
  job_ = std::move(job);
  report_.describe(job_->plan, job_->context);
  plan_is_new_ = source_outdated_ = true;
}

void Sink::restart() {
  job_->hindsight.tenure.overrule();
  dispatch(event::Restart{});
}

void Sink::stop_with_daemon(Duration grace) {
  dispatch(event::Unplaced{Pause::daemon_stopped}, grace);
}

void Sink::skip(Done done) {
  const std::optional<Blocker>& blocker = job_->hindsight.blocker;
  if (!blocked()) {
    done(refusal(fmt::format("no record is blocking '{}'{}", record().name,
                             blocker ? " while it is paused" : ""),
                 fmt::format("`sinkd status {}` says what it is doing.", record().name)));
    return;
  }
  job_->hindsight.may_skip.insert(blocker->record_id);
  const auto passed = [job = job_, id = blocker->record_id] {
    return !job->hindsight.blocker || job->hindsight.blocker->record_id != id;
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

void Sink::reset(Reset what, Done done) {
  if (reset_wanted_ || resetting_) {
    done(refusal(fmt::format("'{}' is being reset already", record().name),
                 "Wait for that to end."));
    return;
  }
  reset_wanted_ = Resetting{.what = std::move(what), .done = std::move(done)};
  dispatch(event::Restart{});
  proceed();
}

void Sink::when(Waiters::Condition condition, Duration timeout, Waiters::Answer answer) {
  waiters_.add(std::move(condition), timeout, std::move(answer));
}

Waiters::Condition Sink::catch_up() {
  ++probe_;
  if (attempt_) {
    attempt_->probe({.number = probe_});
  }
  return [this, probe = probe_] { return reached_ >= probe; };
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
  report_.transition(*taken, next_retry_at);
  if (taken->effect != Effect::none) {
    attempt_wanted_ = taken->effect == Effect::open;
    replace_attempt(grace);
  }
  waiters_.check();
}

void Sink::replace_attempt(Duration grace) {
  if (attempt_) {
    attempt_->end(grace);
  }
  proceed();
}

/// Does what had to wait for the last attempt to end.
void Sink::proceed() {
  if (attempt_) {
    return;
  }
  if (std::exchange(source_outdated_, false)) {
    source_.replace(plan().source, job_->context);
  }
  if (!std::exchange(attempt_wanted_, false) && !reset_wanted_) {
    return;
  }
  resetting_ = std::exchange(reset_wanted_, std::nullopt);
  Opening::Terms terms{.host = around_.host,
                       .witnessed = around_.membership.intent().witnessed(record().progress_key),
                       .reset = resetting_ ? std::optional(resetting_->what) : std::nullopt};
  DataflowObserver& observer = *this;
  attempt_ = std::make_unique<Attempt>(around_.loop, job_, source_.hosted(), observer, terms);
}

void Sink::finish_reset(Result<> outcome) {
  if (std::optional<Resetting> reset = std::exchange(resetting_, std::nullopt)) {
    around_.loop.post(std::bind_front(std::move(reset->done), std::move(outcome)));
  }
}

void Sink::claimed(const Ledger& ledger) {
  around_.membership.witness(record().progress_key, ledger.generation());
}

void Sink::reset_refused(Error error) {
  finish_reset(fail(around_.scrubbed(std::move(error))));
}

void Sink::was_reset(const Ledger& ledger) {
  const Reset& what = resetting_->what;
  resetting_->committed = true;
  report_.hydrated(ledger.hydrated());
  job_->hindsight.blocker.reset();
  dispatch(event::WasReset{
      fmt::format("A user reset {}, to {}",
                  what.table.empty() ? "it" : "its table " + around_.scrub(what.table),
                  what.start == Start::present ? "skip to the present" : "start over")});
}

void Sink::opened(const Ledger& ledger) {
  report_.hydrated(ledger.hydrated());
  finish_reset({});
  if (record().state.placed()) {
    dispatch(event::Opened{});
    attempt_->pump({.number = reached_ < probe_ ? probe_ : 0});
  } else {
    attempt_->end(Duration::zero());
  }
  waiters_.check();
}

void Sink::flowing() {
  if (!attempt_->ending()) {
    dispatch(event::Flowing{});
  }
}

void Sink::staged(Volume volume) {
  if (!attempt_wanted_) {
    report_.staged(volume);
  }
}

void Sink::rejecting(std::vector<Rejection> rejections, Task recorded) {
  for (Rejection& rejection : rejections) {
    report_.rejected(std::move(rejection));
  }
  around_.journal.flush(std::move(recorded), rejection_patience);
}

void Sink::committed(Volume volume, const Tally& /*counted*/) {
  report_.committed(attempt_wanted_ ? Volume{} : volume);
}

void Sink::hydrated() {
  report_.hydrated(true);
  waiters_.check();
}

void Sink::reached(std::uint64_t probe) {
  // Whoever waited looks at the lag next, so that is brought up to date first.
  source_.tend([this, probe] {
    reached_ = std::max(reached_, probe);
    waiters_.check();
  });
}

void Sink::failed(Error error) {
  error = around_.scrubbed(std::move(error));
  Error of_reset = error;
  if (resetting_ && resetting_->committed) {
    of_reset.cause = "the reset is committed, and takes effect once this is mended: " + error.cause;
  }
  finish_reset(fail(std::move(of_reset)));
  dispatch(event::Failed{std::move(error)});
}

void Sink::must_rewind() {
  attempt_wanted_ = attempt_wanted_ || !attempt_->ending();
  replace_attempt(Duration::zero());
}

void Sink::ended() {
  attempt_.reset();
  finish_reset(refusal("the reset was interrupted, and may or may not have been committed",
                       "Run it again."));
  proceed();
  waiters_.check();
}

}  // namespace sinkd
