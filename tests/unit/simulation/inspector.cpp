#include "tests/unit/simulation/inspector.hpp"

namespace sinkd::simulation {
namespace {

/// The manual's rules, apart from the code that is meant to follow them.
bool may_follow(const SinkState& last, const SinkState& next) {
  using enum Status;
  if (last.status == dropped || next.status == created) {
    return false;
  }
  if (last.failing_since && next.failing_since != last.failing_since) {
    return next.status == dropped || (next.status == running && last.status == starting);
  }
  if (!next.note.empty()) {
    return next.status == last.status;
  }
  switch (next.status) {
    case running:
      return last.status == starting;
    case stalled:
      return last.status == starting || last.status == running;
    case paused:
      return last.status != paused || last.hints != next.hints;
    default:
      return true;
  }
}

bool may_follow(const StreamTransition& last, const StreamTransition& next) {
  using enum Phase;
  const Phase from = last.state.phase;
  const Phase to = next.state.phase;
  if (next.run_id != last.run_id) {
    return !is_active(from) && to == running;
  }
  if (to == from) {
    return !next.state.note.empty() || (to == paused && next.state.by != last.state.by);
  }
  return (from == running && to != ready) || (from == paused && (to == running || to == stopped));
}

}  // namespace

void Inspector::follow() {
  const auto* job = machine_.find<Runner>(entry_);
  if (job != nullptr && entry_.plan.stream) {
    follow(static_cast<const Stream&>(*job));
  } else if (job != nullptr) {
    follow(static_cast<const Sink&>(*job));
  }
}

void Inspector::follow(const Sink& sink) {
  const SinkState& state = sink.record().state;
  if (std::exchange(sink_number_, sink.record().number) != sink.record().number) {
    since_ = {};
    failing_since_.reset();
  }
  if (std::exchange(since_, state.since) == state.since) {
    return;
  }
  world_.note("{} is {} {}{}", name_, name_of(state.status), state.error, state.note);
  const Delivery& delivery = entry_.delivery;
  const std::pair place(delivery.generation(), delivery.position());
  if (state.status == Status::starting && state.note.empty()) {
    goal_ = delivery.systems.lines.size();
    place_at_start_ = place;
  } else if (state.status == Status::running && failing_since_) {
    world_.require(place != place_at_start_ || delivery.position() >= goal_,
                   "{} runs again, though work waits and none is committed", name_);
  }
  failing_since_ = state.failing_since;
}

void Inspector::follow(const Stream& stream) {
  const StreamRecord& run = stream.record();
  const StreamState& state = run.state;
  Delivery& delivery = entry_.delivery;
  if (run.run_id != run_id_) {
    run_id_ = run.run_id;
    failing_since_.reset();
    goal_ = 0;
    if (!run_id_.empty() && !delivery.knows(run_id_)) {
      delivery.run_began(run_id_, run.fresh, entry_.plan.stream->limits.events);
    }
  }
  if (!std::exchange(finishing_, state.finishing) && state.finishing && !entry_.is_load()) {
    goal_ = delivery.systems.lines.size();
  }
  if (std::exchange(since_, state.since) != state.since) {
    world_.note("{} is {} {}{}", name_, name_of(state.phase), state.error, state.note);
    if (is_terminal(state.phase) && state.note.empty() && run.ended_at >= world_.now()) {
      judge_end(stream);
    }
  }
  failing_since_ = state.failing_since;
}

void Inspector::judge_end(const Stream& stream) {
  const StreamRecord& run = stream.record();
  Delivery& delivery = entry_.delivery;
  const std::uint64_t events = events_in(run.tally);
  const Delivery::Run& truth = delivery.run(run_id_);
  const bool counts_all = truth.revived || events == truth.events;
  const Duration time_limit = run.limits.elapsed_time;
  const bool out_of_time = time_limit > Duration::zero() && stream.elapsed() >= time_limit;
  switch (run.state.phase) {
    case Phase::finished:
      world_.require(delivery.position() >= goal_, "{} finished at line {}, short of line {}",
                     name_, delivery.position(), goal_);
      world_.require(counts_all, "{} finished with {} events, and says {}", name_, truth.events,
                     events);
      world_.require(
          std::ranges::count(delivery.systems.completions,
                             fmt::format("finished {}", delivery.systems.records.size())),
          "{} finished, and its tables are not complete", name_);
      if (entry_.is_load()) {
        delivery.load_finished();
      }
      break;
    case Phase::event_limit_reached:
      world_.require(events == truth.limit && counts_all,
                     "{} reached its limit of {} with {} events, and says {}", name_, truth.limit,
                     truth.events, events);
      break;
    case Phase::time_limit_reached:
      world_.require(out_of_time, "{} ran out of time too soon", name_);
      break;
    case Phase::failed:
      world_.require(run.state.error.ends_with(refused) || run.state.error.ends_with("poison") ||
                         out_of_time ||
                         (failing_since_ && world_.now() + std::chrono::milliseconds(20) >=
                                                *failing_since_ + entry_.plan.stream->retry_for),
                     "{} failed before `retry_for` had passed: {}", name_, run.state.error);
      break;
    default:
      break;
  }
}

void Inspector::inspect() {
  if (const auto* sink = machine_.find<Sink>(entry_)) {
    inspect(*sink);
  } else if (const auto* stream = machine_.find<Stream>(entry_)) {
    inspect(*stream);
  }
}

void Inspector::inspect(const Sink& sink) {
  const SinkRecord& record = sink.record();
  const SinkState& state = record.state;
  const bool held = machine_.daemon()->membership.intent().paused.contains(name_);
  world_.require((state.status == Status::paused) == (held || !has_replica() || machine_.stopping),
                 "{} is {}, against its replicas and its user's word", name_,
                 name_of(state.status));
  world_.require(record.committed.messages <= record.staged.messages,
                 "{} counts more as committed than as staged", name_);
  if (state.status == Status::running) {
    require_contact(sink.plan());
    world_.require(!record.hydrated || entry_.delivery.systems.progress.contains("job/hydrated"),
                   "{} says that it is hydrated, and has not committed that", name_);
  } else if (state.status == Status::stalled) {
    world_.require(
        !state.error.empty() && state.failing_since && record.next_retry_at > world_.now(),
        "{} is stalled, with no cause or no retry to come", name_);
  } else if (state.status == Status::paused) {
    require_no_write_after(state.since + Stream::halt_grace);
  }
}

void Inspector::inspect(const Stream& stream) {
  const StreamRecord& run = stream.record();
  const StreamState& state = run.state;
  const Delivery::Run& truth = entry_.delivery.run(run.run_id);
  world_.require(truth.revived || events_in(run.tally) <= truth.events,
                 "{} counts events that are not committed", name_);
  if (state.phase != Phase::running) {
    world_.require(!state.resumes_unaided() || !has_replica() || machine_.stopping,
                   "{} has a replica, and has not resumed", name_);
    require_no_write_after(state.since + Sink::command_grace);
  } else if (!state.halt) {
    world_.require(has_replica(), "{} runs with no replica", name_);
  }
}

void Inspector::require_contact(const JobPlan& plan) {
  const Contact& destination = machine_.contact(entry_);
  world_.require(destination.failed_at.value_or(WallTime::max()) > world_.now(),
                 "{} is running, and its destination has failed", name_);
  // A probe may have to wait for a call to the source, or for the state disk.
  world_.require(world_.now() - destination.answered_at <= plan.stall_after * 3,
                 "{} is running, and its destination has long been silent", name_);
}

void Inspector::require_no_write_after(WallTime time) {
  world_.require(machine_.contact(entry_).wrote_at <= time,
                 "{} writes, and says that it does not run", name_);
}

bool Inspector::has_replica() const {
  return !machine_.daemon()->membership.clusters().at(0).replicas.empty();
}

void Inspector::see_off() {
  if (entry_.is_load() && machine_.daemon()->membership.intent() != machine_.disk.intent) {
    entry_.delivery.doubt_the_last_load();
  }
  for (const auto& [number, run] : machine_.disk.streams) {
    if (run.name == name_ && is_active(run.state.phase) && run.run_id != run_id_) {
      entry_.delivery.end_is_forgotten(run.run_id);
    }
  }
  failing_since_.reset();
  finishing_ = true;  // The next daemon may know of a cutover, and did not begin it.
  goal_ = 0;
}

void Inspector::inspect_disk() {
  const FakeDisk& disk = machine_.disk;
  std::map<std::string, SinkState> sinks;
  for (const Transition& row : disk.history) {
    if (row.name == name_) {
      const SinkState last = std::exchange(sinks[row.sink_id], row.state);
      world_.require(may_follow(last, row.state) && last.since < row.state.since,
                     "{} went from {} to {} at {}", name_, name_of(last.status),
                     name_of(row.state.status), time_text(row.state.since));
    }
  }
  const StreamTransition* last = nullptr;
  for (const StreamTransition& row : disk.stream_history) {
    if (row.name != name_) {
      continue;
    }
    if (const StreamTransition* before = std::exchange(last, &row)) {
      world_.require(may_follow(*before, row) && before->state.since < row.state.since,
                     "{} went from {} to {} at {}", name_, name_of(before->state.phase),
                     name_of(row.state.phase), time_text(row.state.since));
    }
  }
  if (const auto* sink = machine_.find<Sink>(entry_)) {
    const SinkRecord& record = sink->record();
    world_.require(disk.sinks.at(record.number) == record && sinks[record.id()] == record.state,
                   "{}: the database does not have its status", name_);
  } else if (const auto* stream = machine_.find<Stream>(entry_)) {
    const StreamRecord& run = stream->record();
    world_.require(disk.streams.at(run.number) == run && last->state.since == run.state.since,
                   "{}: the database does not have its state", name_);
    const auto is_current = [this](const auto& row) {
      return row.second.name == name_ && row.second.current;
    };
    world_.require(std::ranges::count_if(disk.streams, is_current) == 1,
                   "{}: the database has not just one current run", name_);
  }
}

}  // namespace sinkd::simulation
