#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class VitalsOfASink : public SupervisedSink {
 protected:
  const Vitals& vitals() { return daemon->supervisor.find<Runner>("app")->vitals(); }
  const Totals& totals() { return vitals().totals(); }

  /// How long ago it was last caught up.
  Duration behind() { return loop.wall_time() - vitals().caught_up_at().value_or(WallTime()); }
  /// The worst of that, while a line comes each half second.
  Duration behind_in_a_steady_flow(Duration lasting) {
    Duration worst{};
    for (Duration passed{}; passed < lasting; passed += 500ms) {
      append({"a"});
      loop.advance(500ms);
      worst = std::max(worst, behind());
    }
    return worst;
  }
};

TEST_F(VitalsOfASink, TotalsOutliveARestartAPauseAndANewPlan) {
  systems.append({"aa"});
  start();
  sink().restart();
  append({"bb"});
  set_paused(true);
  set_paused(false);
  append({"cc"});
  ++plan.digest;
  apply({plan});
  append({"dd"});
  EXPECT_EQ(sink().record().committed, (Volume{.messages = 1, .bytes = 2}));
  EXPECT_EQ(totals().committed(), (Volume{.messages = 4, .bytes = 8}));
  EXPECT_EQ(totals().staged(), totals().committed());
  EXPECT_EQ(vitals().errors(), 0);
}

TEST_F(VitalsOfASink, WhatIsCommittedWhileItIsBeingReplacedCounts) {
  systems.append({"a"});
  start();
  append({"b"});
  ASSERT_EQ(totals().committed().messages, 1);
  sink().restart();
  loop.run_until_idle();
  EXPECT_EQ(sink().record().committed.messages, 0);
  EXPECT_EQ(totals().committed().messages, 2);
}

TEST_F(VitalsOfASink, ARecordThatIsRetriedCountsOnceAndEachErrorCounts) {
  start();
  systems.broken = {"commit"};
  append({"a", "b"});
  loop.advance(3s);
  EXPECT_EQ(vitals().errors(), 3);
  EXPECT_EQ(totals().staged().messages, 2);
  EXPECT_EQ(totals().committed().messages, 0);

  systems.broken.clear();
  append({"c"});
  loop.advance(4s);
  EXPECT_EQ(totals().committed(), (Volume{.messages = 3, .bytes = 3}));
  EXPECT_EQ(totals().staged(), totals().committed());
}

TEST_F(VitalsOfASink, ACommitWhoseReplyIsLostCountsOnce) {
  plan.on_bad_record = OnBadRecord::skip;
  start();
  systems.faults = {{"commit", Fault::apply_then_fail}};
  append({"a", "poison", "b"});
  loop.advance(1s);
  sink().restart();
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_EQ(totals().committed().messages, 2);
  EXPECT_EQ(totals().staged().messages, 2);
  EXPECT_EQ(totals().rejected(), 1);
}

TEST_F(VitalsOfASink, ARecordThatIsRejectedInEachRetryCountsOnce) {
  plan.on_bad_record = OnBadRecord::skip;
  start();
  systems.broken = {"commit"};
  append({"poison"});
  loop.advance(3s);
  systems.broken.clear();
  loop.advance(4s);
  EXPECT_EQ(totals().rejected(), 1);
}

TEST_F(VitalsOfASink, ALossThatIsFoundAgainCountsOnce) {
  start();
  systems.losses = {{.id = "log-1@0", .bytes = 7}};
  loop.advance(3s);
  systems.losses.push_back({.id = "log-2@0", .bytes = 5});
  loop.advance(3s);
  EXPECT_EQ(vitals().lost_bytes(), 12);
  EXPECT_EQ(sink().record().lost_bytes, 12);
}

TEST_F(VitalsOfASink, TotalsOfAStreamRiseOverItsRuns) {
  plan.stream = StreamPlan{.mode = Mode::load};
  systems.append({"a", "b"});
  start();
  for (const std::uint64_t expected : {2U, 4U}) {
    ASSERT_TRUE(daemon->supervisor.find<Stream>("app")->start(false));
    loop.run_until_idle();
    EXPECT_EQ(totals().committed().messages, expected);
  }
}

TEST_F(VitalsOfASink, StaysCaughtUpWhileIdleWithoutCommitting) {
  start();
  const std::size_t commits = systems.commit_sizes.size();
  loop.advance(10min);
  EXPECT_LE(behind(), 2s);
  EXPECT_EQ(systems.commit_sizes.size(), commits);
}

TEST_F(VitalsOfASink, StaysCaughtUpInASteadyFlow) {
  start();
  EXPECT_LE(behind_in_a_steady_flow(1min), 3s);
}

TEST_F(VitalsOfASink, IsNotCaughtUpWithRecordsThatWaitForTheirCommit) {
  plan.commit_interval = 1h;
  systems.append({"a"});
  start();
  append({"b"});
  loop.advance(59min);
  EXPECT_GE(behind(), 59min);
  loop.advance(62s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_LE(behind(), 2s);
}

TEST_F(VitalsOfASink, IsNotCaughtUpWhileItsCommitsFail) {
  start();
  systems.broken = {"commit"};
  append({"a"});
  loop.advance(5min);
  EXPECT_GE(behind(), 5min);
  systems.broken.clear();
  loop.advance(33s);
  EXPECT_LE(behind(), 2s);
}

TEST_F(VitalsOfASink, IsNotCaughtUpWhileACallHangs) {
  start();
  systems.faults = {{"commit", Fault::hang}};
  append({"a"});
  loop.advance(20s);
  EXPECT_EQ(status(), "running");
  EXPECT_GE(behind(), 20s);
}

TEST_F(VitalsOfASink, IsNotCaughtUpWhilePaused) {
  start();
  set_paused(true);
  loop.advance(1min);
  EXPECT_GE(behind(), 1min);
}

TEST_F(VitalsOfASink, IsNotCaughtUpWhilePartOfTheSourceCannotBeRead) {
  start();
  systems.obstacle = Error{.system = "log", .cause = "permission denied"};
  loop.advance(1min);
  EXPECT_GE(behind(), 59s);
}

TEST_F(VitalsOfASink, IsNotCaughtUpBehindABacklogThoughItCommits) {
  systems.provisional = true;
  start();
  append({"a", "slow"});
  loop.advance(1min);
  EXPECT_EQ(status(), "running");
  EXPECT_THAT(systems.records, ElementsAre("a"));
  EXPECT_GE(behind(), 1min);
}

TEST_F(VitalsOfASink, IsCaughtUpAsOfTheCallOnceAWaitForThatEnds) {
  plan.commit_interval = 1h;
  systems.append({"a"});
  start();
  append({"b"});
  loop.advance(5500ms);
  const Waiters::Condition caught_up = sink().catch_up();
  loop.run_until_idle();
  EXPECT_TRUE(caught_up());
  EXPECT_EQ(behind(), 0s);
}

}  // namespace
}  // namespace sinkd
