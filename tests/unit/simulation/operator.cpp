#include "tests/unit/simulation/operator.hpp"

namespace sinkd::simulation {

std::function<void()> Operator::await(const std::string& command) {
  world_.note("$ sinkd {}", command);
  return [this, entry = awaited_.insert(awaited_.end(), command)] { awaited_.erase(entry); };
}

void Operator::command(Entry& entry) {
  auto* job = machine_.find<Runner>(entry);
  if (job == nullptr) {
    return;
  }
  auto* sink = dynamic_cast<Sink*>(job);
  if (world_.chance(10)) {
    reset(entry, *job);
  } else if (world_.chance(15)) {
    wait_until_caught_up(entry, *job);
  } else if (auto* stream = dynamic_cast<Stream*>(job)) {
    const bool idle = !is_active(stream->state().phase);
    tell(*stream, idle && world_.chance(70)
                      ? world_.one_of({"start", "start", "start --fresh"})
                      : world_.one_of({"start", "pause", "resume", "resume", "stop", "finish"}));
  } else if (sink->glance().blocked && world_.chance(70)) {
    skip(entry, *sink);
  } else if (world_.chance(30)) {
    world_.note("$ sinkd restart {}", entry.plan.name);
    sink->restart();
  } else {
    set_paused(entry, sink->record().state.placed());
  }
}

void Operator::reload() {
  machine_.reload(await("reload"));
}

void Operator::scale(int replicas) {
  machine_.daemon()->membership.scale("default", replicas,
                                      await(fmt::format("scale default {}", replicas)));
}

void Operator::set_paused(const Entry& entry, bool paused) {
  const std::string& name = entry.plan.name;
  TestDaemon& daemon = *machine_.daemon();
  daemon.membership.set_paused(name, paused,
                               [&daemon, answered = await((paused ? "pause " : "resume ") + name)] {
                                 daemon.supervisor.settle(answered);
                               });
}

void Operator::skip(Entry& entry, Sink& sink) {
  entry.delivery.allow_skips(1);
  sink.skip([answered = await("skip " + entry.plan.name)](const Result<>&) { answered(); });
}

void Operator::tell(Stream& stream, std::string_view verb) {
  const std::string name = stream.plan().name;
  world_.note("$ sinkd stream {} {}", verb, name);
  const StreamState before = stream.state();
  const Phase phase = before.phase;
  bool allowed = phase == Phase::running;
  Result<> verdict;
  if (verb == "pause") {
    verdict = stream.pause();
  } else if (verb == "finish") {
    verdict = stream.finish();
  } else if (verb == "resume") {
    allowed = phase == Phase::paused;
    verdict = stream.resume();
  } else if (verb == "stop") {
    allowed = is_active(phase);
    verdict = stream.stop(Agent::user);
  } else {
    allowed = !is_active(phase);
    verdict = stream.start(verb.ends_with("--fresh"));
  }
  const bool excused = !verdict && (before.halt || verdict.error().cause.ends_with("being reset"));
  world_.require(verdict.has_value() == allowed || excused, "{} was {}, and `{}` was {}", name,
                 name_of(phase), verb, verdict ? "accepted" : "refused");
  world_.require(verdict || stream.state() == before, "{}: `{}` was refused, and had an effect",
                 name, verb);
}

void Operator::stop() {
  world_.note("SIGTERM");
  const auto stopped = std::make_shared<bool>();
  machine_.stopping = true;
  machine_.daemon()->supervisor.stop(Stream::halt_grace, [stopped] { *stopped = true; });
  world_.require(world_.pass_until([&] { return *stopped; }, std::chrono::seconds(10)),
                 "the daemon did not stop within 10s");
}

void Operator::reset(Entry& entry, Runner& job) {
  const Start start = world_.chance(25) ? Start::present : Start::beginning;
  const std::string& name = entry.plan.name;
  entry.delivery.allow_reset(start);
  job.reset({.start = start},
            [this, &entry, before = entry.delivery.generation(),
             answered = await("reset " + name + (start == Start::present ? " --from-now" : ""))](
                const Result<>& outcome) {
              world_.require(!outcome || entry.delivery.generation() > before,
                             "{}: a reset succeeded, and was not committed", entry.plan.name);
              answered();
            });
}

void Operator::wait_until_caught_up(Entry& entry, Runner& job) {
  const Delivery& delivery = entry.delivery;
  job.when(job.catch_up(), std::chrono::seconds(5),
           [this, &entry, &delivery, goal = delivery.systems.lines.size(),
            generation = delivery.generation(),
            answered = await("wait --for caught-up " + entry.plan.name)](bool met) {
             world_.require(
                 !met || delivery.position() >= goal || delivery.generation() > generation,
                 "{} caught up at line {}, short of line {}", entry.plan.name, delivery.position(),
                 goal);
             answered();
           });
}

}  // namespace sinkd::simulation
