#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// One stream, `app`.
class SupervisedStream : public SupervisedSink {
 protected:
  SupervisedStream() { plan.stream = StreamPlan{}; }

  StreamPlan& terms() { return plan.stream.emplace(plan.stream.value_or(StreamPlan{})); }
  Stream& stream() { return *daemon->supervisor.find<Stream>("app"); }
  std::string_view phase() { return name_of(stream().state().phase); }
  std::uint64_t events() { return events_in(stream().record().tally); }

  /// Whether the command was accepted.
  bool told(const Result<>& verdict) {
    loop.run_until_idle();
    return verdict.has_value();
  }
  void run(bool fresh = false) {
    if (!daemon) {
      start();
    }
    ASSERT_TRUE(told(stream().start(fresh)));
  }

  std::vector<std::string_view> phases() {
    std::vector<std::string_view> names;
    names.reserve(disk.stream_history.size());
    for (const StreamTransition& row : disk.stream_history) {
      names.push_back(name_of(row.state.phase));
    }
    return names;
  }
};

TEST(StreamLifecycle, AllowsJustTheCommandsOfItsTable) {
  const std::map<std::string_view, StreamEvent> commands{
      {"start", event::Start{}},
      {"pause", Halt{.phase = Phase::paused, .by = Agent::user}},
      {"resume", event::Resume{}},
      {"stop", Halt{.phase = Phase::stopped, .by = Agent::user}},
      {"finish", event::Finish{}}};
  const auto allowed = [&](Phase phase) {
    std::vector<std::string_view> names;
    for (const auto& [name, event] : commands) {
      if (step(StreamState{.phase = phase}, event, WallTime())) {
        names.push_back(name);
      }
    }
    return names;
  };
  EXPECT_THAT(allowed(Phase::running), ElementsAre("finish", "pause", "stop"));
  EXPECT_THAT(allowed(Phase::paused), ElementsAre("resume", "stop"));
  for (const Phase phase : {Phase::ready, Phase::finished, Phase::time_limit_reached,
                            Phase::event_limit_reached, Phase::stopped, Phase::failed}) {
    EXPECT_THAT(allowed(phase), ElementsAre("start")) << name_of(phase);
  }
}

TEST_F(SupervisedStream, WaitsToBeStarted) {
  systems.append({"a"});
  start();
  loop.advance(1min);
  EXPECT_THAT(phases(), ElementsAre("READY"));
  EXPECT_EQ(systems.tended, 0);
  EXPECT_THAT(systems.progress, IsEmpty());
}

TEST_F(SupervisedStream, AutostartActsOnlyOnce) {
  terms() = {.mode = Mode::load, .autostart = true};
  systems.append({"a"});
  start();
  start();
  apply({});
  apply({plan});
  EXPECT_THAT(phases(), ElementsAre("READY", "RUNNING", "FINISHED"));
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedStream, ALoadGetsItsIndexesThenItsKeysAndThenBeginsAgain) {
  terms().mode = Mode::load;
  systems.append({"a", "b"});
  run();
  EXPECT_THAT(systems.completions, ElementsAre("copied 2", "finished 2"));
  run();
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "a", "b"));
  EXPECT_THAT(phases(), ElementsAre("READY", "RUNNING", "FINISHED", "RUNNING", "FINISHED"));
  EXPECT_EQ(events(), 2);
}

TEST_F(SupervisedStream, AFinishedLoadMayLoseItsTargetButAStoppedRunMayNot) {
  terms().mode = Mode::load;
  systems.append({"a", "b"});
  run();
  systems.progress.clear();
  terms().limits.events = 1;
  start();
  run();
  EXPECT_EQ(phase(), "EVENT_LIMIT_REACHED");
  systems.progress.clear();
  run();
  EXPECT_EQ(phase(), "FAILED");
  EXPECT_THAT(stream().state().error, HasSubstr("is gone"));
}

TEST_F(SupervisedStream, ALoadThatCannotCompleteDoesOnlyThatNextTime) {
  terms().mode = Mode::load;
  systems.append({"a"});
  systems.faults.emplace("complete", Fault::refuse);
  run();
  EXPECT_EQ(phase(), "FAILED");
  run();
  EXPECT_EQ(phase(), "FINISHED");
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedStream, ALoadThatIsStoppedAtItsVeryEndIsNotRepeated) {
  terms().mode = Mode::load;
  systems.append({"a"});
  systems.broken = {"complete"};
  run();
  systems.broken.clear();
  // The last commit of all is applied, and its answer lost.
  systems.faults.emplace("commit", Fault::apply_then_fail);
  loop.advance(1s);
  ASSERT_TRUE(systems.progress.contains("job/spent"));
  ASSERT_TRUE(told(stream().stop(Agent::user)));
  run();
  EXPECT_EQ(phase(), "FINISHED");
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedStream, TheEventLimitIsExactOverALostAnswerAndACrash) {
  terms().limits.events = 3;
  run();
  systems.faults.emplace("commit", Fault::apply_then_fail);
  append({"a", "b"});
  systems.append({"c", "d", "e", "f", "g"});
  start();
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c"));
  EXPECT_EQ(events(), 3);
  EXPECT_THAT(phases(),
              ElementsAre("READY", "RUNNING", "PAUSED", "RUNNING", "EVENT_LIMIT_REACHED"));
  run();
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c", "d", "e", "f"));
}

TEST_F(SupervisedStream, AFreshRunBeginsAgainOnlyOnce) {
  systems.append({"a"});
  run();
  ASSERT_TRUE(told(stream().stop(Agent::user)));
  systems.faults.emplace("commit", Fault::apply_then_fail);
  run(true);
  start();
  start();
  EXPECT_THAT(systems.records, ElementsAre("a", "a"));
  EXPECT_EQ(systems.progress.at("job/generation"), "2");
}

TEST_F(SupervisedStream, NeitherAPauseNorADeadDaemonUsesUpItsTime) {
  terms().limits.elapsed_time = 10s;
  run();
  loop.advance(4s);
  ASSERT_TRUE(told(stream().pause()));
  loop.advance(1h);
  ASSERT_TRUE(told(stream().resume()));
  loop.advance(3500ms);
  daemon.reset();
  loop.advance(1h);
  start();
  loop.advance(2900ms);
  EXPECT_EQ(phase(), "RUNNING");
  loop.advance(100ms);
  EXPECT_EQ(phase(), "TIME_LIMIT_REACHED");
}

TEST_F(SupervisedStream, APauseAndAStopFirstCommitWhatWasRead) {
  plan.commit_interval = 1h;
  systems.append({"a"});
  run();
  append({"b"});
  EXPECT_THAT(systems.records, ElementsAre("a"));
  ASSERT_TRUE(told(stream().pause()));
  EXPECT_EQ(events(), 2);
  systems.append({"c"});
  ASSERT_TRUE(told(stream().resume()));
  append({"d"});
  ASSERT_TRUE(told(stream().stop(Agent::signal)));
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c", "d"));
  EXPECT_EQ(stream().state().by, Agent::signal);
}

TEST_F(SupervisedStream, AUsersPauseOutlastsARestartAndThatForAReplicaEndsByItself) {
  run();
  scale(0);
  EXPECT_EQ(stream().state().by, Agent::no_replica);
  scale(1);
  EXPECT_EQ(phase(), "RUNNING");
  ASSERT_TRUE(told(stream().pause()));
  start();
  EXPECT_EQ(phase(), "PAUSED");
  EXPECT_EQ(stream().state().by, Agent::user);
}

TEST_F(SupervisedStream, StartedWithNoReplicaItTouchesNothing) {
  start(0);
  run();
  EXPECT_EQ(phase(), "PAUSED");
  EXPECT_EQ(systems.writer, 0);
}

TEST_F(SupervisedStream, RetriesForAsLongAsItIsToldTo) {
  systems.broken = {"open"};
  run();
  loop.advance(29900ms);
  EXPECT_EQ(phase(), "RUNNING");
  EXPECT_EQ(stream().state().error, "fake: open failed");
  loop.advance(100ms);
  EXPECT_THAT(phases(), ElementsAre("READY", "RUNNING", "FAILED"));
  EXPECT_THAT(stream().state().hints, ElementsAre("Mend it."));
}

TEST_F(SupervisedStream, NoticesASystemThatIsBackJustInTime) {
  systems.broken = {"open"};
  run();
  loop.advance(29s);
  systems.broken.clear();
  loop.advance(1min);
  EXPECT_EQ(phase(), "RUNNING");
  EXPECT_EQ(stream().state().error, "");
}

TEST_F(SupervisedStream, APeekThatStillShowsTheDeadDaemonDoesNotFailIt) {
  run();
  const Progress behind = systems.progress;
  start();
  const Progress latest = std::exchange(systems.progress, behind);
  systems.faults.emplace("maintain", Fault::fail);
  loop.advance(12s);
  EXPECT_THAT(stream().state().error, HasSubstr("another daemon"));
  systems.progress = latest;
  append({"a"});
  loop.advance(5s);
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedStream, FailsIfItOpensButNeverCommits) {
  systems.broken = {"write"};
  systems.append({"a"});
  run();
  loop.advance(31s);
  EXPECT_EQ(phase(), "FAILED");
}

TEST_F(SupervisedStream, RunningOutOfTimeWhileCutOffIsNoSuccess) {
  terms().limits.elapsed_time = 5s;
  systems.broken = {"open"};
  run();
  loop.advance(5s);
  EXPECT_EQ(phase(), "FAILED");
}

TEST_F(SupervisedStream, NorIsRunningOutOfTimeWhileASystemHangs) {
  terms().limits.elapsed_time = 5s;
  systems.faults.emplace("open", Fault::hang);
  run();
  loop.advance(1min);
  EXPECT_EQ(phase(), "FAILED");
}

TEST_F(SupervisedStream, ABadRecordFailsItAtOnceAfterThoseAheadOfIt) {
  systems.append({"a", "poison", "b"});
  run();
  EXPECT_EQ(phase(), "FAILED");
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedStream, ACutoverSurvivesACrash) {
  plan.destination.builds_tables = true;
  run();
  systems.broken = {"write"};
  append({"a"});
  ASSERT_TRUE(told(stream().finish()));
  loop.advance(1s);
  EXPECT_EQ(phase(), "RUNNING");
  systems.broken.clear();
  start();
  EXPECT_EQ(phase(), "FINISHED");
  EXPECT_EQ(systems.completions.back(), "finished 1");
  append({"b"});
  run();
  EXPECT_EQ(phase(), "RUNNING");
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
}

TEST_F(SupervisedStream, ACutoverInDoubtIsNoSuccess) {
  run();
  systems.doubts = {"lines may differ"};
  ASSERT_TRUE(told(stream().finish()));
  EXPECT_EQ(phase(), "FAILED");
  EXPECT_THAT(stream().state().error, HasSubstr("lines may differ"));
  EXPECT_EQ(systems.completions.back(), "finished 0");
}

TEST_F(SupervisedStream, ARunKeepsItsConfiguration) {
  terms().limits.events = 2;
  run();
  terms().limits.events = 1;
  ++plan.digest;
  apply({plan});
  start();
  append({"a", "b", "c", "d"});
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  run();
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c"));
}

TEST_F(SupervisedStream, LeavingTheConfigurationStopsIt) {
  run();
  apply({});
  EXPECT_THAT(phases(), ElementsAre("READY", "RUNNING", "STOPPED"));
  EXPECT_EQ(disk.stream_history.back().state.by, Agent::reload);
  EXPECT_TRUE(daemon->supervisor.retired().contains("app"));
}

TEST_F(SupervisedStream, AResetBetweenRunsDeliversNothing) {
  systems.append({"a"});
  run();
  ASSERT_TRUE(told(stream().stop(Agent::user)));
  ASSERT_TRUE(command([&](Runner::Done done) { stream().reset({}, std::move(done)); }));
  EXPECT_THAT(systems.records, ElementsAre("a"));
  EXPECT_EQ(phase(), "STOPPED");
  run();
  EXPECT_THAT(systems.records, ElementsAre("a", "a"));
}

/// A source that cannot resume.
class ProvisionalLoad : public SupervisedStream {
 protected:
  ProvisionalLoad() {
    terms().mode = Mode::load;
    plan.source.provisional = systems.provisional = true;
    systems.append({"a", "b", "slow", "c"});
  }
};

TEST_F(ProvisionalLoad, IsPublishedWholeOrNotAtAll) {
  run();
  loop.advance(10s);
  ASSERT_TRUE(told(stream().pause()));
  EXPECT_EQ(phase(), "PAUSED");
  EXPECT_THAT(systems.records, IsEmpty());
  EXPECT_FALSE(systems.progress.contains("destination/table/lines/topic"));
  systems.lines[2] = "quick";
  ASSERT_TRUE(told(stream().resume()));
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "quick", "c"));
}

TEST_F(ProvisionalLoad, CutShortByItsLimitItBeginsAgain) {
  terms().limits.events = 1;
  run();
  EXPECT_EQ(phase(), "EVENT_LIMIT_REACHED");
  run();
  EXPECT_THAT(systems.records, ElementsAre("a", "a"));
}

TEST(Ledger, KeepsARunInTheseEntries) {
  const Ledger ledger(Progress{{"job/run/id", "20260911T110000616Z-00ff"},
                               {"job/run/table/public.orders", "12 3400"},
                               {"job/spent", "true"}});
  EXPECT_EQ(ledger.run_id(), "20260911T110000616Z-00ff");
  EXPECT_EQ(ledger.tally(), (Tally{{"public.orders", {.messages = 12, .bytes = 3400}}}));
  EXPECT_TRUE(ledger.spent(0));
}

}  // namespace
}  // namespace sinkd
