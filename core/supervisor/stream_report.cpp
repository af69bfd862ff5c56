#include "core/supervisor/stream_report.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sinkd {
namespace {

/// It sorts by time, suits a file's name, and by its capitals is never a job's name.
std::string make_run_id(WallTime now, double chance) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  return fmt::format("{:%Y%m%dT%H%M%S}{:03}Z-{:04x}",
                     fmt::gmtime(seconds.time_since_epoch().count()), (now - seconds).count(),
                     static_cast<unsigned>(chance * 0xffff));
}

}  // namespace

StreamReport::StreamReport(Surroundings& around, StreamRecord record)
    : around_(around), record_(std::move(record)), log_(around.host.log_for(record_.name)) {}

Duration StreamReport::elapsed() const {
  const Instant now = around_.loop.now();
  return record_.elapsed + std::chrono::floor<Duration>(now - timed_from_.value_or(now));
}

void StreamReport::join_configuration(bool is_new) {
  record_.current = true;
  publish();
  if (is_new) {
    around_.journal.append(StreamTransition{.name = record_.name, .state = record_.state});
  }
}

void StreamReport::describe(const JobPlan& plan, const JobContext& context) {
  const StreamPlan stream = plan.stream.value_or(StreamPlan{});
  record_.type = plan.destination.system;
  record_.cluster = plan.cluster;
  if (around_.membership.intent().witnessed(record_.footprint.progress_key) == 0) {
    record_.footprint = Footprint::of(plan, context);
  }
  record_.mode = stream.mode;
  if (!is_active(record_.state.phase)) {
    record_.limits = stream.limits;
    const bool holds_a_secret = around_.scrub(stream.definition) != stream.definition;
    record_.definition = holds_a_secret ? "" : stream.definition;
  }
  publish();
}

void StreamReport::settle_in(Footprint footprint) {
  record_.footprint = std::move(footprint);
  publish();
}

void StreamReport::begin_run(std::uint64_t number, bool fresh) {
  const bool first = record_.run_id.empty();
  if (!first) {
    file_run();
  }
  const WallTime now = later_than(record_.state.since, around_.loop.wall_time());
  record_ = {.number = first ? record_.number : number,
             .name = record_.name,
             .run_id = make_run_id(now, around_.chance()),
             .footprint = record_.footprint,
             .fresh = fresh,
             .state = {.since = record_.state.since},
             .started_at = now};
}

void StreamReport::transition(const StreamState& next, const std::string& replica) {
  const StreamState last = std::exchange(record_.state, next);
  const bool running = next.phase == Phase::running;
  record_.replica = running ? replica : "";
  if (is_terminal(next.phase) && !record_.ended_at) {
    record_.ended_at = next.since;
    record_.definition.clear();
  }
  publish();
  timed_from_ = running ? timed_from_.value_or(around_.loop.now()) : std::optional<Instant>();
  // Retries and requests change no state, and so stay out of the history.
  if (next.since != last.since) {
    StreamTransition row{.name = record_.name, .run_id = record_.run_id, .state = next};
    if (around_.membership.shares(record_.cluster)) {
      row.state.since = std::max(next.since, last_row_at_ + Duration(1));  // News can come late.
    }
    last_row_at_ = row.state.since;
    around_.journal.append(std::move(row));
    around_.membership.tell(record_.name);
    log_transition(last);
  } else if (!next.error.empty() && next.error != last.error && !next.halt) {
    log_(LogLevel::warning, "retrying: " + next.error);
  }
}

void StreamReport::halt_at_once(Halt halt) {
  if (const auto next = cut_off(record_.state, halt, around_.loop.wall_time())) {
    transition(*next, {});
  }
}

void StreamReport::leave_configuration() {
  if (std::exchange(record_.current, false)) {
    halt_at_once({.phase = Phase::stopped, .by = Agent::reload});
    publish();
  }
}

void StreamReport::mirror(StreamRecord theirs, const std::function<std::uint64_t()>& new_number) {
  const bool another_run = !record_.run_id.empty() && record_.run_id != theirs.run_id;
  if (another_run) {
    file_run();
  }
  StreamState next = std::exchange(theirs.state, record_.state);
  if (next.phase == Phase::ready && record_.state.phase == Phase::ready) {
    next.since = record_.state.since;  // Each member has recorded that for itself.
  }
  theirs.number = another_run ? new_number() : record_.number;
  theirs.name = record_.name;
  theirs.cluster = record_.cluster;
  record_ = std::move(theirs);
  timed_from_.reset();
  transition(next, std::string(record_.replica));
}

void StreamReport::presume(Agent by) {
  if (record_.state.phase == Phase::running) {
    StreamState going = record_.state;
    going.halt.reset();
    StreamState next = cut_off(going, {.by = by}, going.since).value_or(going);
    next.since = going.since;
    transition(next, {});
  }
}

void StreamReport::file_run() {
  record_.current = false;
  publish();
}

void StreamReport::read(const Ledger& ledger) {
  if (ledger.run_id() == record_.run_id) {
    record_.fresh = false;
    // A run whose end was never saved comes back with a count that a later run has replaced.
    std::ranges::fill(std::views::values(record_.tally), Volume{});
    for (const auto& [table, volume] : ledger.tally()) {
      record_.tally[table] = volume;
    }
  }
  publish();
}

void StreamReport::count(const Tally& more) {
  for (const auto& [table, volume] : more) {
    record_.tally[table] += volume;
  }
  if (!more.empty()) {
    publish();
  }
}

void StreamReport::hydrated(bool hydrated) {
  if (std::exchange(record_.hydrated, hydrated) != hydrated) {
    publish();
  }
}

void StreamReport::tended(const Health& health) {
  bool news = std::exchange(record_.lag_bytes, health.lag_bytes) != health.lag_bytes;
  for (const CopyProgress& copy : health.copies) {
    record_.tally.try_emplace(copy.table);
    news = record_.rows_estimated.try_emplace(copy.table, copy.rows_estimated).second || news;
  }
  if (news) {
    publish();
  }
}

void StreamReport::publish() {
  if (timed_from_) {
    const Duration lap = elapsed() - record_.elapsed;
    record_.elapsed += lap;
    *timed_from_ += lap;
  }
  around_.journal.remember(record_);
}

void StreamReport::log_transition(const StreamState& last) const {
  const StreamState& state = record_.state;
  std::string line(name_of(state.phase));
  if (state.phase == Phase::running) {
    line += fmt::format(" on {}, run {}", record_.replica, record_.run_id);
  } else {
    line += fmt::format(" after {} events", events_in(record_.tally));
  }
  if (!state.error.empty()) {
    line += ": " + state.error;
  }
  if (!state.hints.empty()) {
    line += fmt::format(" ({})", fmt::join(state.hints, " "));
  }
  const bool only_a_note = state.phase == last.phase && !state.note.empty();
  const Log log = around_.host.log_of_change(record_.name, name_of(state.phase));
  log(state.phase == Phase::failed && !only_a_note ? LogLevel::error : LogLevel::info,
      only_a_note ? state.note : line);
}

}  // namespace sinkd
