#include "tests/unit/simulation/scenario.hpp"

namespace sinkd::simulation {

using namespace std::chrono_literals;

Scenario::Scenario(std::uint64_t seed, bool narrates) : world_(seed, narrates) {
  entries_.emplace_back(world_, "first");
  if (world_.chance(15)) {
    entries_.emplace_back(world_, "second");
  }
  for (Entry& entry : entries_) {
    inspectors_.emplace_back(world_, machine_, entry);
    entry.delivery.append(1 + world_.roll(12), false);
  }
  world_.after_step = [this] { for_each_inspector(&Inspector::follow); };
  world_.at_rest = [this] { for_each_inspector(&Inspector::inspect); };
  world_.fault_percent = world_.one_of({0, 3, 8, 8, 20});
}

std::string Scenario::play() {
  machine_.start();
  world_.after_step();
  for (std::size_t left = 4 + world_.roll(16); left > 0 && world_.violation().empty(); --left) {
    disturb();
    world_.after_step();
    // Half of the disturbances come while the threads are in the middle of something.
    if (world_.chance(50)) {
      world_.pass(world_.up_to(world_.one_of({100ms, 1000ms, 3000ms})));
    }
    for (std::size_t steps = world_.roll(world_.one_of({4, 40})); steps > 0 && world_.step();) {
      --steps;
    }
  }
  calm_down();
  for (Entry& entry : entries_) {
    if (auto* sink = machine_.find<Sink>(entry)) {
      deliver_the_rest(entry, *sink);
    } else {
      deliver_the_rest(entry, *machine_.find<Stream>(entry));
    }
    for (const std::string& id : entry.delivery.skipped()) {
      world_.require(disk_has_filled_ || machine_.disk.rejections.contains(id),
                     "{}: the skipped record {} is not noted", entry.plan.name, id);
    }
  }
  world_.pass_until([this] { return operator_.unanswered().empty(); }, 1min);
  world_.require(operator_.unanswered().empty(), "`{}` had no answer", operator_.unanswered());
  machine_.daemon()->journal.flush([this] { for_each_inspector(&Inspector::inspect_disk); });
  world_.pass(0s);
  return world_.violation();
}

void Scenario::disturb() {
  Entry& entry = world_.chance(50) ? entries_.front() : entries_.back();
  const std::size_t roll = world_.roll(100);
  if (roll < 33) {
    change_source(entry);
  } else if (roll < 70) {
    operator_.command(entry);
  } else if (roll < 80) {
    edit_configuration(entry);
  } else if (roll < 86) {
    operator_.scale(world_.one_of({0, 1, 1, 2}));
  } else if (roll < 98) {
    restart_daemon();
  } else {
    machine_.disk.full = !machine_.disk.full;
    disk_has_filled_ = true;
    world_.note("the state disk is {}", machine_.disk.full ? "full" : "free");
  }
}

void Scenario::change_source(Entry& entry) {
  FakeSystems& systems = entry.delivery.systems;
  if (world_.chance(10) && !systems.provisional) {
    systems.column += "+";
    world_.note("{}: its rows have a new shape", entry.plan.name);
  }
  const bool obstructed = world_.chance(8);
  systems.obstacle.reset();
  if (obstructed) {
    systems.obstacle = {.system = "log", .cause = "a file cannot be read"};
    world_.note("{}: {}", entry.plan.name, systems.obstacle->cause);
  }
  entry.delivery.append(1 + world_.roll(8), entry.poisoned && world_.chance(40));
}

void Scenario::edit_configuration(Entry& entry) {
  if (!entry.configured || world_.chance(35)) {
    entry.configured = !entry.configured;
    world_.note("{} {} the configuration", entry.plan.name, entry.configured ? "joins" : "leaves");
  } else if (world_.chance(80)) {
    entry.edit(world_);
    world_.note("{} is edited", entry.plan.name);
  } else {
    machine_.replicas = world_.one_of({0, 1, 2, 3});
    world_.note("the configuration asks for {} replicas", machine_.replicas);
  }
  operator_.reload();
  // A job that is put back at once meets its former self, which is still closing.
  if (!entry.configured && world_.chance(50)) {
    world_.step();
    edit_configuration(entry);
  }
}

void Scenario::restart_daemon() {
  if (world_.chance(30)) {
    operator_.stop();
  }
  for_each_inspector(&Inspector::see_off);
  machine_.kill();
  operator_.give_up();
  world_.pass(world_.up_to(2s));
  machine_.start();
}

/// Jobs must first recover unaided, and only then are pauses and limits lifted.
void Scenario::calm_down() {
  world_.note("the faults end");
  world_.fault_percent = 0;
  machine_.disk.full = false;
  for (Entry& entry : entries_) {
    entry.delivery.systems.obstacle.reset();
  }
  for (Entry& entry : entries_) {
    await_recovery(entry);
    entry.configured = true;
    if (entry.plan.stream) {
      ++entry.plan.digest;
      entry.plan.stream->limits = {};
      entry.plan.on_bad_record = OnBadRecord::skip;
      entry.delivery.allow_skips(1'000'000);
    }
  }
  operator_.reload();
  operator_.scale(1);
  world_.after_step();
}

void Scenario::await_recovery(Entry& entry) {
  const Delivery& delivery = entry.delivery;
  if (const auto* sink = machine_.find<Sink>(entry)) {
    const SinkState& state = sink->record().state;
    require_soon(
        [&] {
          return !state.placed() || (state.status == Status::running && delivery.caught_up()) ||
                 (state.status == Status::stalled && sink->glance().blocked &&
                  delivery.at_poison());
        },
        entry, "recover");
  } else if (const auto* stream = machine_.find<Stream>(entry)) {
    const StreamState& state = stream->state();
    require_soon(
        [&] {
          const bool follows = !entry.is_load() && !state.finishing && !state.halt;
          return state.phase != Phase::running ||
                 (follows && state.open && state.error.empty() && delivery.caught_up());
        },
        entry, "recover");
  }
}

void Scenario::deliver_the_rest(Entry& entry, Sink& sink) {
  const SinkRecord& record = sink.record();
  operator_.set_paused(entry, false);
  for (await_recovery(entry); world_.violation().empty() && sink.glance().blocked;
       await_recovery(entry)) {
    operator_.skip(entry, sink);
  }
  require_soon([&] { return record.hydrated && entry.delivery.caught_up(); }, entry, "hydrate");
}

void Scenario::deliver_the_rest(Entry& entry, Stream& stream) {
  const StreamState& state = stream.state();
  // The run under way keeps its limits, and a fault's late effect may yet fail another.
  for (int runs = 0; runs < 4 && world_.violation().empty(); ++runs) {
    require_soon([&] { return operator_.unanswered().empty() && !state.halt; }, entry, "settle");
    const bool is_new = !is_active(state.phase);
    for (const char* verb : {"start", "resume", "finish"}) {
      operator_.tell(stream, verb);
      world_.after_step();
    }
    require_soon([&] { return is_terminal(state.phase); }, entry, "end");
    if (state.phase == Phase::finished && entry.delivery.caught_up()) {
      return;
    }
    world_.require(!is_new || state.phase == Phase::finished || state.phase == Phase::failed,
                   "{} ended as {}", entry.plan.name, name_of(state.phase));
  }
  world_.require(false, "{} never delivered all", entry.plan.name);
}

void Scenario::require_soon(const std::function<bool()>& condition, const Entry& entry,
                            const char* what) {
  world_.require(world_.pass_until(condition, 1min), "{} did not {} once the faults had ended",
                 entry.plan.name, what);
}

void Scenario::for_each_inspector(void (Inspector::*look)()) {
  for (Inspector& inspector : inspectors_) {
    (inspector.*look)();
  }
}

}  // namespace sinkd::simulation
