#include "core/supervisor/check.hpp"
#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(SupervisedSink, ABadRecordStallsItAfterAllThatCameBefore) {
  start();
  append({"a", "b", "poison", "c"});
  EXPECT_EQ(state().error, "fake: cannot deliver the record in app.log at offset 2: it is poison");
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  loop.advance(1s);
  EXPECT_THAT(history(), ElementsAre("starting", "running", "stalled", "starting", "stalled"));
  EXPECT_THAT(disk.rejections, IsEmpty());
}

TEST_F(SupervisedSink, SkipRejectsOnlyTheRecordThatBlocks) {
  const auto skip = [this](Sink::Done done) { sink().skip(std::move(done)); };
  start();
  EXPECT_FALSE(command(skip));
  append({"poison", "a", "poison", "b"});
  EXPECT_TRUE(command(skip));
  EXPECT_THAT(state().error, HasSubstr("offset 2"));
  EXPECT_THAT(systems.records, ElementsAre("a"));
  EXPECT_THAT(disk.rejections, SizeIs(1));
  EXPECT_TRUE(command(skip));
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  EXPECT_EQ(status(), "running");
}

TEST_F(SupervisedSink, ASkippedRecordIsNotedOnceAndBeforeItsCommit) {
  plan.on_bad_record = OnBadRecord::skip;
  start();
  systems.faults = {{"commit", Fault::fail}};
  append({"a", "poison", "b"});
  EXPECT_THAT(disk.rejections, SizeIs(1));
  loop.advance(1s);
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
  ASSERT_THAT(disk.rejections, SizeIs(1));
  EXPECT_EQ(disk.rejections.begin()->second.position, "app.log at offset 1");
}

TEST_F(SupervisedSink, LosingTheStateFolderLosesNoProgress) {
  start();
  append({"a"});
  daemon.reset();
  disk = {};
  systems.append({"b"});
  start();
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
}

TEST_F(SupervisedSink, StaysStalledWhileItsProgressIsGoneUntilItIsReset) {
  start();
  append({"a"});
  systems.progress.clear();
  start();
  loop.advance(1min);
  EXPECT_THAT(state().error, HasSubstr("is gone"));
  EXPECT_TRUE(command(
      [this](Sink::Done done) { sink().reset({.start = Start::beginning}, std::move(done)); }));
  EXPECT_THAT(systems.records, ElementsAre("a", "a"));
  EXPECT_EQ(status(), "running");
  EXPECT_THAT(disk.history.end()[-2].state.note, HasSubstr("reset"));
}

TEST_F(SupervisedSink, NoticesThatOneEntryOfItsProgressIsGone) {
  start();
  append({"a"});
  systems.progress.erase("source/next");
  start();
  EXPECT_THAT(state().error, HasSubstr("is corrupt"));
  EXPECT_TRUE(
      has_problem(check_jobs({plan}, {}, {}, daemon->around.host, disk.intent).at(0).second));
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedSink, RefusesProgressFromBeforeItsLastReset) {
  start();
  const Progress stale = std::exchange(systems.progress, {});
  EXPECT_TRUE(command(
      [this](Sink::Done done) { sink().reset({.start = Start::present}, std::move(done)); }));
  append({"a"});
  systems.progress = stale;
  start();
  EXPECT_THAT(state().error, HasSubstr("before its last reset"));
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(SupervisedSink, AResetWhilePausedSkipsToThatMoment) {
  start();
  set_paused(true);
  append({"a"});
  EXPECT_TRUE(command(
      [this](Sink::Done done) { sink().reset({.start = Start::present}, std::move(done)); }));
  EXPECT_THAT(state().hints, ElementsAre("Paused by a user"));
  append({"b"});
  EXPECT_THAT(systems.records, IsEmpty());
  set_paused(false);
  EXPECT_THAT(systems.records, ElementsAre("b"));
}

TEST_F(SupervisedSink, WithoutASnapshotOnlyTheFirstStartSkips) {
  plan.start = Start::present;
  systems.append({"old"});
  start();
  daemon.reset();
  systems.append({"new"});
  start();
  EXPECT_THAT(systems.records, ElementsAre("new"));
}

TEST_F(SupervisedSink, AnEditedTopicStallsItAndFailsItsCheck) {
  start();
  plan.destination.fixed["topic"] = "elsewhere";
  EXPECT_TRUE(
      has_problem(check_jobs({plan}, {}, {}, daemon->around.host, disk.intent).at(0).second));
  start();
  EXPECT_THAT(state().error, HasSubstr("`topic` of 'app' was edited from 'app' to 'elsewhere'"));
  plan.destination.fixed["topic"] = "app";
  start();
  EXPECT_EQ(status(), "running");
}

TEST_F(SupervisedSink, OpensProgressOfFormatVersion1AndRefusesANewerOne) {
  systems.append({"a", "b"});
  systems.progress = {
      {"destination/topic", "1"},     {"job/fixed/from", "log"}, {"job/fixed/into", "fake"},
      {"job/fixed/topic", "app"},     {"job/generation", "1"},   {"job/hydrated", "true"},
      {"job/owner/description", "x"}, {"job/owner/run", "0"},    {"job/seal", "d191797adf36ee99"},
      {"job/version", "1"},           {"source/next", "1"}};
  start();
  EXPECT_THAT(systems.records, ElementsAre("b"));
  systems.progress["job/version"] = "2";
  start();
  EXPECT_THAT(state().error, HasSubstr("format version 2"));
}

class Rivals : public SupervisedSink {
 protected:
  const SinkState& start_rival(const std::string& machine) {
    rival = std::make_unique<TestDaemon>(
        loop, rival_disk, Owner{.run = "rival", .machine = machine, .description = "the second"});
    rival->around.host.ask = [this](const Owner&, const std::string&, Duration) {
      return the_first_is;
    };
    rival->supervisor.apply({plan}, {{"default", 1}}, [] {});
    loop.run_until_idle();
    return rival->supervisor.find<Sink>("app")->record().state;
  }

  Presence the_first_is = Presence::unknown;
  FakeDisk rival_disk;
  std::unique_ptr<TestDaemon> rival;
};

TEST_F(Rivals, ANewcomerLeavesALiveOwnerAloneAndTakesOverWhenItIsGone) {
  start();
  the_first_is = Presence::running_it;
  const SinkState& newcomer = start_rival("m1");
  append({"a"});
  loop.advance(5min);
  EXPECT_EQ(newcomer.error, "sinkd: another daemon is running 'app': the first");
  EXPECT_EQ(systems.writer, 1);

  daemon.reset();
  the_first_is = Presence::gone;
  loop.advance(30s);
  EXPECT_EQ(newcomer.status, Status::running);
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

TEST_F(Rivals, OneThatCouldNeverRunDoesNotFenceTheOwner) {
  start();
  plan.destination.fixed["topic"] = "elsewhere";
  EXPECT_EQ(start_rival("m1").status, Status::stalled);
  loop.advance(1min);
  EXPECT_EQ(systems.writer, 1);
}

TEST_F(Rivals, TheOneThatIsFencedNamesTheOtherAndTheyDoNotTakeTurns) {
  start();
  start_rival("m1");
  for (int line = 0; line < 4; ++line) {
    append({std::to_string(line)});
    loop.advance(2min);
    EXPECT_EQ(state().error, "sinkd: another daemon is running 'app': the second");
  }
  EXPECT_THAT(rival_disk.history, SizeIs(2));
  EXPECT_THAT(systems.records, ElementsAre("0", "1", "2", "3"));
}

TEST_F(Rivals, ItTakesOverOnceTheOtherLeavesWorkUndone) {
  start();
  start_rival("m1");
  append({"a"});
  rival.reset();
  append({"b"});
  loop.advance(30s);
  EXPECT_EQ(status(), "stalled");
  loop.advance(1min);
  EXPECT_EQ(status(), "running");
  EXPECT_THAT(systems.records, ElementsAre("a", "b"));
}

TEST_F(Rivals, ACloneOnAnotherMachineLeavesTheProgressAloneUntilItIsRestarted) {
  start();
  const SinkState& clone = start_rival("m2");
  append({"a"});
  loop.advance(5min);
  EXPECT_THAT(clone.error, HasSubstr("on another machine: the first"));
  EXPECT_EQ(status(), "running");

  rival->supervisor.find<Sink>("app")->restart();
  loop.run_until_idle();
  EXPECT_EQ(clone.status, Status::running);
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

}  // namespace
}  // namespace sinkd
