#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(SupervisedSink, IsPausedWhileItsClusterHasNoReplica) {
  systems.append({"a"});
  start(0);
  EXPECT_THAT(state().hints, ElementsAre("There is currently no replica running this sink"));
  EXPECT_THAT(systems.records, IsEmpty());
  scale(1);
  scale(0);
  EXPECT_THAT(state().hints, ElementsAre("The replica running this sink has been dropped"));
  EXPECT_EQ(disk.history.back().state.replica, "web.r1");
  scale(0);
  EXPECT_THAT(history(), ElementsAre("paused", "starting", "running", "paused"));
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedSink, MovesOnlyWhenItsOwnReplicaGoes) {
  FakeSystems others{.loop = loop};
  start(2);
  apply({plan, others.plan("other")}, 2);
  const SinkRecord& other = daemon->supervisor.find<Sink>("other")->record();
  EXPECT_EQ(other.state.replica, "web.r2");
  scale(1);
  scale(3);
  EXPECT_EQ(other.state.replica, "web.r1");
  EXPECT_THAT(history("other"),
              ElementsAre("starting", "running", "paused", "starting", "running"));
  EXPECT_THAT(history(), ElementsAre("starting", "running"));
}

TEST_F(SupervisedSink, ScalingHoldsUntilTheConfiguredValueIsEdited) {
  start();
  scale(0);
  start();
  EXPECT_EQ(status(), "paused");
  apply({plan}, 2);
  EXPECT_EQ(status(), "running");
}

TEST_F(SupervisedSink, APauseCommitsWhatWasReadAndSurvivesTheDaemon) {
  start();
  append({"a"});
  append({"b"});
  set_paused(true);
  append({"c"});
  start();
  const int tended = systems.tended;
  loop.advance(3s);
  EXPECT_THAT(state().hints, ElementsAre("Paused by a user"));
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_EQ(systems.tended, tended + 3);
  set_paused(false);
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c"));
  EXPECT_THAT(history(), ElementsAre("starting", "running", "paused", "starting", "running"));
}

TEST_F(SupervisedSink, APauseDuringBackOffCancelsTheRetry) {
  systems.broken = {"open"};
  start();
  set_paused(true);
  loop.advance(1min);
  EXPECT_THAT(history(), ElementsAre("starting", "stalled", "paused"));
  EXPECT_FALSE(sink().record().next_retry_at);
}

TEST_F(SupervisedSink, TheHistoryTellsAStopFromACrash) {
  start();
  append({"a"});
  append({"b"});
  bool stopped = false;
  daemon->supervisor.stop(7s, [&] { stopped = true; });
  loop.run_until_idle();
  EXPECT_TRUE(stopped);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  start();
  start();
  ASSERT_THAT(history(), ElementsAre("starting", "running", "paused", "starting", "running",
                                     "paused", "starting", "running"));
  EXPECT_THAT(disk.history[2].state.hints, ElementsAre("The daemon was stopped"));
  EXPECT_THAT(disk.history[5].state.hints, ElementsAre("The daemon ended unexpectedly"));
}

TEST_F(SupervisedSink, AReloadRestartsOnlyWhatChanged) {
  FakeSystems others{.loop = loop};
  JobPlan other = others.plan("other");
  start();
  apply({plan, other});
  other.digest = 1;
  apply({plan, other});
  EXPECT_THAT(history(), ElementsAre("starting", "running"));
  EXPECT_THAT(history("other"), ElementsAre("starting", "running", "starting", "running"));
}

TEST_F(SupervisedSink, ADroppedNamePutBackResumesUnderANewId) {
  start();
  append({"a"});
  apply({});
  append({"b"});
  EXPECT_EQ(daemon->supervisor.find<Sink>("app"), nullptr);
  apply({plan});
  EXPECT_EQ(sink().record().id(), "u2");
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_THAT(history(), ElementsAre("starting", "running", "dropped", "starting", "running"));
}

TEST_F(SupervisedSink, OneThatLeftTheFileWhileNoDaemonRanIsDropped) {
  start();
  plan.name = "other";
  systems.progress.clear();
  start();
  EXPECT_THAT(history(), ElementsAre("starting", "running", "paused", "dropped"));
}

}  // namespace
}  // namespace sinkd
