#pragma once

#include <gmock/gmock.h>

#include "core/supervisor/supervisor.hpp"
#include "tests/unit/core/fakes.hpp"

namespace sinkd {

/// What a state database would hold.
struct FakeDisk {
  Result<Saved> save(const Changes& changes);

  bool full = false;
  int steps_to_forget = 0;
  Intent intent;
  std::map<std::uint64_t, SinkRecord> sinks;
  std::vector<Transition> history;
  std::map<std::uint64_t, StreamRecord> streams;
  std::vector<StreamTransition> stream_history;
  std::map<std::string, Rejection> rejections;  ///< By record id.
};

/// The real supervisor, as one run of a daemon. Destroying it is a kill -9.
struct TestDaemon {
  TestDaemon(ManualLoop& loop, FakeDisk& disk, const Owner& self, const std::string& node = "web",
             ForumPlans forums = {});

  Journal journal;
  Membership membership;
  Surroundings around;
  Supervisor supervisor;
};

/// One sink, `app`, which moves `systems.lines` to `systems.records`.
class SupervisedSink : public testing::Test {
 protected:
  /// Starts a daemon, after killing the last.
  void start(int replicas = 1);
  void apply(std::vector<JobPlan> plans, int replicas = 1);
  void scale(int replicas);
  void set_paused(bool paused);
  void append(const std::vector<std::string>& lines);
  /// Runs a command of the sink's to its end.
  Result<> command(const std::function<void(Sink::Done)>& begin);

  Sink& sink() { return *daemon->supervisor.find<Sink>("app"); }
  const SinkState& state() { return sink().record().state; }
  std::string_view status() { return name_of(state().status); }
  std::vector<std::string_view> history(const std::string& name = "app");

  ManualLoop loop;
  FakeSystems systems{.loop = loop};
  JobPlan plan = systems.plan("app");
  FakeDisk disk;
  std::unique_ptr<TestDaemon> daemon;
  int runs = 0;
};

}  // namespace sinkd
