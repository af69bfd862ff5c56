#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(SupervisedSink, StartsRunsAndHydrates) {
  systems.append({"a", "b"});
  start();
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_THAT(history(), ElementsAre("starting", "running"));
  EXPECT_EQ(state().replica, "web.r1");
  EXPECT_TRUE(sink().record().hydrated);
  EXPECT_EQ(sink().record().committed, (Volume{.messages = 2, .bytes = 2}));
  EXPECT_LT(disk.history[0].state.since, disk.history[1].state.since);
}

TEST_F(SupervisedSink, IsNotHydratedUntilTheSnapshotIsCommitted) {
  systems.append({"a"});
  systems.broken = {"write"};
  start();
  EXPECT_FALSE(sink().record().hydrated);
  systems.broken.clear();
  loop.advance(1s);
  EXPECT_TRUE(sink().record().hydrated);
}

TEST_F(SupervisedSink, ACommitWhoseReplyIsLostIsNotWrittenTwice) {
  start();
  systems.faults = {{"commit", Fault::apply_then_fail}};
  append({"a", "b"});
  EXPECT_EQ(state().error, "fake: commit failed");
  EXPECT_THAT(state().hints, ElementsAre("Mend it."));
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_THAT(history(), ElementsAre("starting", "running", "stalled", "starting", "running"));
}

TEST_F(SupervisedSink, DoesNotRunAgainUntilWaitingWorkIsCommitted) {
  start();
  systems.broken = {"commit"};
  append({"a"});
  const auto failing_since = state().failing_since;
  loop.advance(3s);
  EXPECT_THAT(history(), ElementsAre("starting", "running", "stalled", "starting", "stalled",
                                     "starting", "stalled"));
  EXPECT_EQ(state().failing_since, failing_since);

  systems.broken.clear();
  loop.advance(4s);
  EXPECT_EQ(status(), "running");
  EXPECT_FALSE(state().failing_since);
  EXPECT_THAT(state().last_error, IsEmpty());
}

TEST_F(SupervisedSink, BacksOffUpToItsLimitForEver) {
  systems.broken = {"open"};
  start();
  for (const Duration delay : {1s, 2s, 4s, 8s, 16s, 30s, 30s, 30s}) {
    EXPECT_EQ(sink().record().next_retry_at, state().since + delay);
    const std::size_t rows = disk.history.size();
    loop.advance(delay - 1ms);
    EXPECT_EQ(disk.history.size(), rows);
    loop.advance(1ms);
    EXPECT_EQ(disk.history.size(), rows + 2);
  }
}

TEST_F(SupervisedSink, ACallThatNeverReturnsIsAStallAndIsLeftBehind) {
  start();
  systems.faults = {{"commit", Fault::hang}};
  append({"a"});
  loop.advance(30s);
  EXPECT_EQ(status(), "running");
  loop.advance(1s);
  EXPECT_EQ(state().error, "fake: nothing has moved for 30s while committing");
  loop.advance(5s);
  EXPECT_EQ(status(), "running");
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedSink, AHungSinkDelaysNoOtherSinkAndNoCommand) {
  FakeSystems others{.loop = loop};
  start();
  apply({plan, others.plan("other")});
  systems.faults = {{"write", Fault::hang}};
  append({"a"});
  others.append({"b"});
  set_paused(true);
  EXPECT_THAT(others.records, ElementsAre("b"));

  bool settled = false;
  daemon->supervisor.settle([&] { settled = true; });
  loop.advance(1250ms);
  EXPECT_TRUE(settled);
  EXPECT_EQ(status(), "paused");
}

TEST_F(SupervisedSink, AnIdleSinkProbesAndWritesNothing) {
  start();
  const std::size_t commits = systems.commit_sizes.size();
  loop.advance(2min);
  EXPECT_EQ(systems.commit_sizes.size(), commits);
  systems.broken = {"maintain", "peek"};
  loop.advance(10s);
  EXPECT_EQ(status(), "stalled");
  systems.broken.clear();
  loop.advance(30s);
  EXPECT_EQ(status(), "running");
  EXPECT_EQ(systems.commit_sizes.size(), commits);
}

TEST_F(SupervisedSink, WaitingOutTheCommitIntervalIsNoStall) {
  plan.commit_interval = 2min;
  start();
  append({"a"});
  append({"b"});
  loop.advance(119s);
  EXPECT_THAT(systems.records, ElementsAre("a"));
  EXPECT_EQ(sink().record().staged.messages, 2);
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_THAT(history(), ElementsAre("starting", "running"));
}

TEST_F(SupervisedSink, ProbesWhileItWaitsOutTheCommitInterval) {
  plan.commit_interval = 5min;
  start();
  append({"a"});
  append({"b"});
  systems.faults = {{"maintain", Fault::hang}};
  loop.advance(plan.stall_after + 500ms);
  EXPECT_EQ(status(), "stalled");
}

TEST_F(SupervisedSink, ASteadyFlowCommitsOnceAnInterval) {
  start();
  systems.commit_sizes.clear();
  for (int line = 0; line < 30; ++line) {
    append({"a"});
    loop.advance(100ms);
  }
  EXPECT_THAT(systems.commit_sizes, ElementsAre(1, 9, 10, 10));
}

TEST_F(SupervisedSink, ABacklogCommitsInSmallerPartsAfterAFailure) {
  systems.lines.assign(1000, std::string(1000, 'x'));
  start(0);
  systems.faults = {{"acknowledge", Fault::fail}};  // So that the claim is out of the way.
  scale(1);
  systems.faults = {{"commit", Fault::fail}};
  loop.advance(3s);
  EXPECT_EQ(systems.records.size(), 1000);
  EXPECT_THAT(systems.commit_sizes, ElementsAre(0, 264, 528, 208));
}

TEST_F(SupervisedSink, CatchingUpForcesACommitAndRefreshesTheLag) {
  plan.commit_interval = 1h;
  start();
  append({"a"});
  append({"b"});
  loop.advance(1s);
  EXPECT_EQ(sink().record().lag_bytes, 1);
  const Waiters::Condition caught_up = sink().catch_up();
  EXPECT_FALSE(caught_up());
  loop.run_until_idle();
  EXPECT_TRUE(caught_up());
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_EQ(sink().record().lag_bytes, 0);
}

TEST_F(SupervisedSink, IsNotCaughtUpWhileItCannotCommit) {
  start();
  systems.broken = {"commit"};
  append({"a"});
  const Waiters::Condition caught_up = sink().catch_up();
  loop.advance(10s);
  EXPECT_FALSE(caught_up());
  systems.broken.clear();
  loop.advance(10s);
  EXPECT_TRUE(caught_up());
}

TEST_F(SupervisedSink, CountersRestartWithTheDataflow) {
  start();
  append({"a"});
  append({"b"});
  sink().restart();
  loop.run_until_idle();
  EXPECT_EQ(sink().record().committed.messages, 0);
  append({"c"});
  EXPECT_EQ(sink().record().staged.messages, 1);
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c"));
}

TEST_F(SupervisedSink, ALastCommitAfterARestartAndAPauseIsNotCounted) {
  start();
  append({"a"});
  append({"b"});
  sink().restart();
  set_paused(true);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_EQ(sink().record().committed, sink().record().staged);
}

TEST_F(SupervisedSink, AResetThatWaitsFailsIfTheSinkIsDropped) {
  start();
  const Result<> outcome = command([&](Sink::Done done) {
    sink().reset({}, std::move(done));
    apply({});
  });
  EXPECT_THAT(outcome.error().cause, HasSubstr("left the configuration"));
  EXPECT_EQ(systems.progress.at("job/generation"), "1");
}

TEST_F(SupervisedSink, DeliversAllThatAnObstacleLetsThroughAndStaysFailing) {
  start();
  systems.obstacle = Error{.system = "log", .cause = "cannot read b.log"};
  append({"a"});
  EXPECT_EQ(state().error, "log: cannot read b.log");
  append({"b"});
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_THAT(history(), ElementsAre("starting", "running", "stalled", "starting", "stalled"));
  systems.obstacle.reset();
  loop.advance(2s);
  EXPECT_EQ(status(), "running");
}

TEST_F(SupervisedSink, KeepsDeliveringWhileTheStateDiskIsFull) {
  start();
  disk.full = true;
  systems.faults = {{"commit", Fault::fail}};
  append({"a"});
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a"));
  EXPECT_THAT(daemon->journal.trouble().value_or(Error{}).cause, HasSubstr("disk is full"));

  disk.full = false;
  loop.advance(1s);
  EXPECT_FALSE(daemon->journal.trouble());
  EXPECT_THAT(history(), ElementsAre("starting", "running", "stalled", "starting", "running"));
}

TEST_F(SupervisedSink, RecordsAndAnswersWhileOldHistoryIsBeingRemoved) {
  start();
  disk.steps_to_forget = 1000;
  daemon->journal.forget_before(loop.wall_time());
  daemon->journal.append(Transition{.name = "meanwhile"});
  bool flushed = false;
  daemon->journal.flush([&] { flushed = true; });
  loop.run_until_idle();
  EXPECT_TRUE(flushed);
  EXPECT_EQ(disk.history.back().name, "meanwhile");
  EXPECT_GT(disk.steps_to_forget, 0);

  loop.advance(1min);
  EXPECT_EQ(disk.steps_to_forget, 0);
}

TEST_F(SupervisedSink, GivesUpTheOldestHistoryWhenTooMuchWaitsForTheDisk) {
  disk.full = true;
  start();
  for (std::size_t row = 0; row < 2 * Journal::max_waiting; ++row) {
    daemon->journal.append(Transition{.name = std::to_string(row)});
  }
  disk.full = false;
  loop.advance(1s);
  EXPECT_LE(disk.history.size(), Journal::max_waiting);
  EXPECT_EQ(disk.history.back().name, std::to_string((2 * Journal::max_waiting) - 1));
  EXPECT_EQ(disk.sinks.at(1).state.status, Status::running);
}

}  // namespace
}  // namespace sinkd
