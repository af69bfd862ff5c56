#include "core/supervisor/runner.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sinkd {
namespace {

/// A skipped record is noted before its commit, unless the state disk takes longer than this.
constexpr Duration rejection_patience = std::chrono::seconds(5);

}  // namespace

Runner::Runner(Surroundings& around, const std::string& name)
    : around_(around),
      vitals_(around, name),
      source_(around.loop, name,
              [this](const Result<Health>& report) {
                if (!standing_by_) {
                  vitals_.tended(report);
                  on_tended(vitals_.health());
                }
              }),
      waiters_(around.loop) {}

std::unexpected<Error> Runner::refusal(std::string cause, std::string hint) {
  return fail({.system = "sinkd",
               .cause = std::move(cause),
               .hints = {std::move(hint)},
               .recovery = Recovery::needs_operator});
}

std::string Runner::activity() const {
  const bool at_destination = attempt_ && !attempt_->activity().empty();
  const std::string& in_a_call = at_destination ? attempt_->activity() : source_.activity();
  return in_a_call.empty() ? vitals_.health().activity : around_.scrub(in_a_call);
}

Glance Runner::own_glance() const {
  const Health& health = vitals_.health();
  return {.rate = static_cast<std::uint64_t>(std::ceil(vitals_.messages_per_second())),
          .warnings = health.warnings,
          .activity = activity(),
          .copies = health.copies,
          .retained_bytes = health.retained_bytes,
          .caught_up_at = vitals_.caught_up_at()};
}

Glance Runner::glance() const {
  Glance glance = standing_by_ ? mirrored_ : own_glance();
  for (const std::string& warning : around_.membership.warnings(plan().name)) {
    glance.warnings.push_back(around_.scrub(warning));
  }
  return glance;
}

Standing Runner::standing() const {
  return {.record = any_record(),
          .glance = own_glance(),
          .fingerprint = proven_fingerprint_,
          .failed_with = failed_fingerprint_};
}

/// Under another `id_prefix` it would find no progress, and take itself for new.
void Runner::inherit_witness() {
  const Intent& intent = around_.membership.intent();
  const std::string own_key = around_.host.context_for(plan()).progress_key;
  const std::uint64_t generation = intent.witnessed(std::exchange(last_keepers_progress_key_, {}));
  if (generation > 0 && intent.witnessed(own_key) == 0) {
    around_.membership.witness(plan().name, own_key, 1);
  }
}

void Runner::assign(const Assignment& assignment) {
  epoch_ = assignment.epoch;
  if (std::exchange(standing_by_, false)) {
    inherit_witness();
    on_taking_over();
  }
  on_assigned(assignment);
  proceed();
}

void Runner::stand_by() {
  if (std::exchange(standing_by_, true)) {
    return;
  }
  if (std::optional<Resetting> reset = std::exchange(reset_wanted_, std::nullopt)) {
    around_.loop.post(std::bind_front(
        std::move(reset->done),
        refusal("the job moved to another daemon before it was reset", "Run it again.")));
  }
  mirrored_ = {};
  vitals_.handed_over();
  on_standing_by(epoch_.has_value());
  // Its successor may be opening already, so there is nothing to gain by a last commit.
  replace_attempt(false, Duration::zero());
  changed();
}

void Runner::mirror(const Standing& standing) {
  mirrored_ = standing.glance;
  proven_fingerprint_ = standing.fingerprint;
  failed_fingerprint_.clear();
  last_keepers_progress_key_ =
      std::visit([](const auto& record) { return record.footprint.progress_key; }, standing.record);
  on_mirrored(standing);
  changed();
}

void Runner::reset(Reset what, Done done) {
  if (reset_wanted_ || resetting_) {
    done(refusal(fmt::format("'{}' is being reset already", plan().name), "Wait for that to end."));
    return;
  }
  if (what.start == Start::present && plan().stream.value_or(StreamPlan{}).mode == Mode::load) {
    done(refusal(fmt::format("'{}' is a load, and skipping to the present would leave it nothing",
                             plan().name),
                 "Leave out --from-now."));
    return;
  }
  reset_wanted_ = Resetting{.what = std::move(what), .done = std::move(done)};
  on_reset_wanted();
  proceed();
}

void Runner::call_off_reset() {
  if (std::optional<Resetting> wanted = std::exchange(reset_wanted_, std::nullopt)) {
    wanted->done(
        refusal(fmt::format("'{}' left the configuration before it was reset", plan().name),
                "Put it back, and run this again."));
  }
  if (resetting_) {
    attempt_->end(Duration::zero());
  }
}

void Runner::when(Waiters::Condition condition, Duration timeout, Waiters::Answer answer) {
  waiters_.add(std::move(condition), timeout, std::move(answer));
}

Waiters::Condition Runner::catch_up() {
  send_probe();
  return [this, probe = probe_.number] { return reached_ >= probe; };
}

void Runner::cut_over() {
  probe_.cutover = probe_.number + 1;
  send_probe();
}

void Runner::send_probe() {
  ++probe_.number;
  probed_at_ = around_.loop.wall_time();
  if (attempt_) {
    attempt_->probe(probe_);
  }
}

void Runner::use(Job job) {
  job.context.upkeep = vitals_.upkeep();
  job_ = std::make_shared<Job>(std::move(job));
  probe_.cutover = 0;
  source_outdated_ = true;
}

void Runner::replace_attempt(bool another, Duration grace) {
  attempt_wanted_ = another;
  if (attempt_) {
    attempt_->end(grace);
  }
  proceed();
}

void Runner::proceed() {
  if (attempt_) {
    return;
  }
  if (standing_by_) {
    source_.retire();
    return;
  }
  if (std::exchange(source_outdated_, false)) {
    source_.replace(job_->plan.source, job_->context);
  }
  if (!std::exchange(attempt_wanted_, false) && !reset_wanted_) {
    return;
  }
  resetting_ = std::exchange(reset_wanted_, std::nullopt);
  Opening::Terms terms{
      .host = around_.host,
      .witnessed = around_.membership.intent().witnessed(job_->context.progress_key),
      .reset = resetting_ ? std::optional(resetting_->what) : std::nullopt};
  terms.host.self.epoch = epoch_.value_or(Epoch{});
  DataflowObserver& observer = *this;
  attempt_ = std::make_unique<Attempt>(around_.loop, job_, source_.hosted(), observer, terms);
}

void Runner::retire_source() {
  source_outdated_ = false;
  source_.retire();
  vitals_.source_retired();
}

void Runner::finish_reset(Result<> outcome) {
  if (std::optional<Resetting> reset = std::exchange(resetting_, std::nullopt)) {
    around_.loop.post(std::bind_front(std::move(reset->done), std::move(outcome)));
  }
}

void Runner::claimed(const Ledger& ledger) {
  proven_fingerprint_ = job_->plan.fingerprint;
  failed_fingerprint_.clear();
  around_.membership.witness(job_->plan.name, job_->context.progress_key, ledger.generation());
}

void Runner::reset_refused(Error error) {
  finish_reset(fail(around_.scrubbed(std::move(error))));
}

void Runner::was_reset(const Ledger& ledger) {
  if (!resetting_) {
    return;  // A run has begun again.
  }
  const Reset& what = resetting_->what;
  resetting_->committed = true;
  job_->hindsight.blocker.reset();
  on_reset(ledger,
           fmt::format("A user reset {}, to {}",
                       what.table.empty() ? "it" : "its table " + around_.scrub(what.table),
                       what.start == Start::present ? "skip to the present" : "start over"));
}

void Runner::opened(const Ledger& ledger) {
  finish_reset({});
  if (on_opened(ledger)) {
    attempt_->pump(reached_ < probe_.number || probe_.cutover > 0 ? probe_ : Probe{});
  } else {
    attempt_->end(Duration::zero());
  }
  changed();
}

void Runner::flowing() {
  if (!attempt_->ending()) {
    on_flowing();
  }
}

void Runner::staged(Volume volume) {
  vitals_.totals().stage(volume);
  on_staged(volume);
}

void Runner::rejecting(std::vector<Rejection> rejections, Task recorded) {
  vitals_.totals().reject(rejections.size());
  for (Rejection& rejection : rejections) {
    vitals_.rejected(std::move(rejection));
  }
  around_.journal.flush(std::move(recorded), rejection_patience);
}

void Runner::committed(Volume volume, const Tally& counted) {
  vitals_.committed();
  on_committed(volume, counted);
}

void Runner::reached(std::uint64_t probe) {
  if (probe == probe_.number && probed_at_ > vitals_.caught_up_at()) {
    vitals_.caught_up(probed_at_);
  }
  // Whoever waited looks at the lag next, so that is brought up to date first.
  source_.tend([this, probe] {
    reached_ = std::max(reached_, probe);
    changed();
  });
}

void Runner::failed(Error error) {
  vitals_.failed();
  failed_fingerprint_ = job_->plan.fingerprint;
  error = around_.scrubbed(std::move(error));
  Error of_reset = error;
  if (resetting_ && resetting_->committed) {
    of_reset.cause = "the reset is committed, and takes effect once this is mended: " + error.cause;
  }
  finish_reset(fail(std::move(of_reset)));
  on_failed(std::move(error));
}

void Runner::must_rewind() {
  replace_attempt(attempt_wanted_ || !attempt_->ending(), Duration::zero());
}

void Runner::ended() {
  attempt_.reset();
  finish_reset(refusal("the reset was interrupted, and may or may not have been committed",
                       "Run it again."));
  proceed();
  on_ended();
  changed();
}

}  // namespace sinkd
