#include "core/supervisor/sink_report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinkd {

SinkReport::SinkReport(Surroundings& around, SinkRecord record)
    : around_(around), record_(std::move(record)), log_(around.host.log_for(record_.name)) {}

void SinkReport::describe(const JobPlan& plan, const JobContext& context) {
  if (!record_.progress_key.empty() && record_.progress_key != context.progress_key) {
    log_(LogLevel::warning,
         fmt::format("its progress is now that of '{}', not '{}', since `id_prefix` or `node` has "
                     "changed; if that is new, the sink starts over",
                     context.progress_key, record_.progress_key));
  }
  record_.type = plan.destination.system;
  record_.cluster = plan.cluster;
  record_.progress_key = context.progress_key;
  record_.source_connection = plan.source.connection;
  record_.destination_connection = plan.destination.connection;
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
  if (step.effect != Effect::none) {
    rate_ = {};
  }
  if (step.effect == Effect::open) {
    record_.staged = record_.committed = {};
  }
  publish();
  around_.membership.publish(std::move(row));
}

void SinkReport::hydrated(bool hydrated) {
  if (std::exchange(record_.hydrated, hydrated) != hydrated) {
    health_.copies.clear();  // They are up to a second old.
    publish();
  }
}

void SinkReport::staged(Volume volume) {
  record_.staged += volume;
  publish();
}

void SinkReport::committed(Volume volume) {
  record_.committed += volume;
  record_.last_commit_at = around_.loop.wall_time();
  if (record_.state.placed()) {
    rate_.add(around_.loop.now(), volume.messages);
  }
  publish();
}

void SinkReport::rejected(Rejection rejection) {
  rejection.occurred_at = around_.loop.wall_time();
  rejection.name = record_.name;
  rejection.position = around_.scrub(rejection.position);
  rejection.reason = around_.scrub(rejection.reason);
  rejection.key = around_.scrub(rejection.key);
  log_(LogLevel::warning,
       fmt::format("not delivered: {}: {}", rejection.position, rejection.reason));
  around_.journal.append(std::move(rejection));
}

void SinkReport::tended(const Result<Health>& report) {
  Health health =
      report.value_or(Health{.lag_bytes = record_.lag_bytes,
                             .warnings = {report ? std::string() : report.error().text()}});
  health.activity = around_.scrub(health.activity);
  for (std::string& warning : health.warnings) {
    warning = around_.scrub(warning);
    if (std::ranges::count(health_.warnings, warning) == 0) {
      log_(LogLevel::warning, warning);
    }
  }
  for (const Loss& loss : health.losses) {
    record_.lost_bytes += loss.bytes;
    rejected({.record_id = "lost/" + loss.id, .position = loss.position, .reason = loss.reason});
  }
  if (std::exchange(record_.lag_bytes, health.lag_bytes) != health.lag_bytes ||
      !health.losses.empty()) {
    publish();
  }
  health_ = std::move(health);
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
  log_(same_old_retry ? LogLevel::debug : level, line);
}

}  // namespace sinkd
