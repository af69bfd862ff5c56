#include "core/supervisor/sink_report.hpp"

#include <fmt/format.h>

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
  log_transition(step.next);
  Transition row{.sink_id = record_.id(), .name = record_.name, .state = step.next};
  if (!step.next.placed()) {
    row.state.replica = record_.state.replica;  // The history names the replica that it left.
  }
  record_.state = step.next;
  record_.next_retry_at = next_retry_at;
  if (step.effect == Effect::open) {
    record_.staged = record_.committed = {};
  }
  publish();
  around_.membership.publish(std::move(row));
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
