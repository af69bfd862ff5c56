#include "core/supervisor/sink_report.hpp"

#include <fmt/format.h>

#include "core/lifecycle/placement.hpp"

namespace sinkd {

SinkReport::SinkReport(Surroundings& around, SinkRecord record)
    : around_(around), record_(std::move(record)), log_(around.host.log_for(record_.name)) {}

void SinkReport::describe(const JobPlan& plan, const JobContext& context) {
  const std::string& former = record_.footprint.progress_key;
  if (!former.empty() && former != context.progress_key) {
    log_(LogLevel::warning,
         fmt::format("its progress is now that of '{}', not '{}', since `id_prefix` or `node` has "
                     "changed; if that is new, the sink starts over",
                     context.progress_key, former));
  }
  record_.type = plan.destination.system;
  record_.cluster = plan.cluster;
  record_.footprint = Footprint::of(plan, context);
  publish();
}

void SinkReport::transition(const Step& step, std::optional<WallTime> next_retry_at) {
  record_.next_retry_at = next_retry_at;
  if (step.effect == Effect::open) {
    record_.staged = record_.committed = {};
  }
  enter(step.next);
}

void SinkReport::mirror(SinkRecord theirs) {
  const SinkState next = std::exchange(theirs.state, record_.state);
  theirs.number = record_.number;
  theirs.name = record_.name;
  theirs.cluster = record_.cluster;
  record_ = std::move(theirs);
  if (next.since != record_.state.since) {
    enter(next);
  } else {
    record_.state = next;
    publish();
  }
}

void SinkReport::presume(Pause reason) {
  if (SinkState& state = record_.state; state.placed() || state.status == Status::stalled) {
    presumed_gone_ = state.replica;
    state = {.status = Status::paused,
             .since = state.since,
             .hints = {std::string(hint_for(reason))},
             .failing_since = state.failing_since,
             .last_error = state.last_error};
    record_.next_retry_at.reset();
    publish();
  }
}

void SinkReport::enter(const SinkState& next) {
  log_transition(next);
  SinkState row = next;
  if (!next.placed()) {
    // The history names the replica that it left.
    row.replica = record_.state.placed() ? record_.state.replica : presumed_gone_;
  } else if (!record_.state.placed() && is_replica_of(around_.host.node, presumed_gone_)) {
    SinkState missed = record_.state;  // Its successor told of that while this daemon was away.
    missed.replica = presumed_gone_;
    missed.since = next.since - Duration(1);
    append(std::move(missed));
  }
  presumed_gone_.clear();
  record_.state = next;
  publish();
  append(std::move(row));
  around_.membership.tell(record_.name);
}

void SinkReport::append(SinkState row) {
  if (around_.membership.shares(record_.cluster)) {
    row.since = std::max(row.since, last_row_at_ + Duration(1));  // News can come late.
  }
  last_row_at_ = row.since;
  around_.journal.append(
      Transition{.sink_id = record_.id(), .name = record_.name, .state = std::move(row)});
}

void SinkReport::hydrated(bool hydrated) {
  record_.hydrated = hydrated;
  publish();
}

void SinkReport::staged(Volume volume) {
  record_.staged += volume;
  publish();
}

void SinkReport::committed(Volume volume) {
  record_.committed += volume;
  record_.last_commit_at = around_.loop.wall_time();
  publish();
}

void SinkReport::tended(const Health& health) {
  for (const Loss& loss : health.losses) {
    record_.lost_bytes += loss.bytes;
  }
  if (std::exchange(record_.lag_bytes, health.lag_bytes) != health.lag_bytes ||
      !health.losses.empty()) {
    publish();
  }
}

void SinkReport::log_transition(const SinkState& next) const {
  const SinkState& last = record_.state;
  const bool stalled = next.status == Status::stalled;
  const bool same_old_retry =
      stalled ? next.error == last.last_error && last.failures > 0
              : next.status == Status::starting && last.status == Status::stalled;
  std::string line(name_of(next.status));
  if (next.status == Status::starting || next.status == Status::running) {
    line += " on " + next.replica;
  }
  if (stalled) {
    line += ": " + next.error;
  }
  if (!next.hints.empty()) {
    line += fmt::format(" ({})", fmt::join(next.hints, " "));
  }
  if (!next.note.empty()) {
    line = next.note;
  }
  const LogLevel level = stalled ? LogLevel::error : LogLevel::info;
  const Log log = around_.host.log_of_change(record_.name, name_of(next.status));
  log(same_old_retry ? LogLevel::debug : level, line);
}

}  // namespace sinkd
