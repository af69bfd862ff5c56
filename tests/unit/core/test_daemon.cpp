#include "tests/unit/core/test_daemon.hpp"

#include <ranges>

namespace sinkd {
namespace {

Remembered records_on(const FakeDisk& disk) {
  const auto sinks = disk.sinks | std::views::values;
  Remembered remembered{.sinks = {sinks.begin(), sinks.end()}};
  std::map<std::string, StreamRecord> last_runs;
  for (const auto& [number, run] : disk.streams) {
    last_runs[run.name] = run;
  }
  for (auto& [name, run] : last_runs) {
    // The database has no column for these.
    run.state.halt.reset();
    run.state.open = false;
    run.state.failures = 0;
    remembered.streams.push_back(std::move(run));
  }
  return remembered;
}

}  // namespace

Result<Saved> FakeDisk::save(const Changes& changes) {
  if (full) {
    return fail({.system = "sqlite", .cause = "database or disk is full"});
  }
  intent = changes.intent.value_or(intent);
  for (const auto& [number, sink] : changes.sinks) {
    sinks[number] = sink;
  }
  history.insert(history.end(), changes.transitions.begin(), changes.transitions.end());
  for (const auto& [number, run] : changes.streams) {
    streams[number] = run;
  }
  std::ranges::copy(changes.stream_transitions, std::back_inserter(stream_history));
  for (const Rejection& rejection : changes.rejections) {
    rejections.emplace(rejection.record_id, rejection);
  }
  return Saved{.more_to_forget = changes.forget_before && --steps_to_forget > 0};
}

TestDaemon::TestDaemon(ManualLoop& loop, FakeDisk& disk, const Owner& self, const std::string& node,
                       ForumPlans forums)
    : journal(loop, std::bind_front(&FakeDisk::save, &disk), JobContext().log),
      membership(loop, journal, {.node = node, .self = self}, disk.intent, std::move(forums)),
      around{.loop = loop,
             .journal = journal,
             .membership = membership,
             .host = {.node = node, .self = self},
             .scrub = [](std::string_view text) { return std::string(text); },
             .chance = [] { return 0.0; }},
      supervisor(around, records_on(disk)) {}

void SupervisedSink::start(int replicas) {
  daemon.reset();
  loop.run_until_idle();
  daemon = std::make_unique<TestDaemon>(
      loop, disk,
      Owner{.run = std::to_string(++runs), .machine = "m1", .description = "the first"});
  apply({plan}, replicas);
}

void SupervisedSink::apply(std::vector<JobPlan> plans, int replicas) {
  daemon->supervisor.apply(std::move(plans), {{"default", replicas}}, [] {});
  loop.run_until_idle();
}

void SupervisedSink::scale(int replicas) {
  daemon->membership.scale("default", replicas, [] {});
  loop.run_until_idle();
}

void SupervisedSink::set_paused(bool paused) {
  daemon->membership.set_paused("app", paused, [] {});
  loop.run_until_idle();
}

void SupervisedSink::append(const std::vector<std::string>& lines) {
  systems.append(lines);
  loop.run_until_idle();
}

Result<> SupervisedSink::command(const std::function<void(Sink::Done)>& begin) {
  const auto outcome = std::make_shared<Result<>>(fail({.cause = "it did not end"}));
  begin([outcome](Result<> result) { *outcome = std::move(result); });
  loop.run_until_idle();
  return *outcome;
}

std::vector<std::string_view> SupervisedSink::history(const std::string& name) {
  std::vector<std::string_view> statuses;
  for (const Transition& row : disk.history) {
    if (row.name == name) {
      statuses.push_back(name_of(row.state.status));
    }
  }
  return statuses;
}

}  // namespace sinkd
