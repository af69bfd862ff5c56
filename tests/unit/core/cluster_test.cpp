#include "tests/unit/core/test_cluster.hpp"

#include <fstream>

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class SeveralDaemons : public testing::Test, public TestCluster {
 protected:
  /// `a` has the sink `app`, and `b` stands by.
  void start_two() {
    add_job("app");
    start("a");
    loop.advance(5s);
    start("b");
    loop.advance(2s);
  }

  std::map<std::string, int> census(const std::string& node) {
    std::map<std::string, int> counts;
    for (const auto& [job, plan] : plans) {
      ++counts[shown(node, job)];
    }
    return counts;
  }

  void add_six_jobs() {
    for (const char* job : {"1", "2", "3", "4", "5", "6"}) {
      add_job(job);
    }
  }
};

TEST_F(SeveralDaemons, ThatStartTogetherShareTheJobsEvenly) {
  add_six_jobs();
  for (const char* node : {"a", "b", "c"}) {
    start(node);
    loop.advance(2s);
  }
  loop.advance(3s);
  EXPECT_THAT(census("b"), ElementsAre(Pair("running a.r1", 2), Pair("running b.r1", 2),
                                       Pair("running c.r1", 2)));
}

TEST_F(SeveralDaemons, ThatReloadOneAfterAnotherShareTheNewJobsEvenly) {
  start("a", 2);
  start("b");
  loop.advance(10s);
  add_six_jobs();
  reload("a", 2);
  loop.advance(2s);
  reload("b");
  EXPECT_THAT(census("a"), ElementsAre(Pair("running a.r1", 2), Pair("running a.r2", 2),
                                       Pair("running b.r1", 2)));
}

TEST_F(SeveralDaemons, HandAJobOverAtOnceOnAStop) {
  start_two();
  stop("a");
  loop.run_until_idle();
  EXPECT_EQ(shown("b", "app"), "running b.r1");
}

TEST_F(SeveralDaemons, TakeAJobOverWithinNineSecondsOfADeath) {
  start_two();
  kill("a");
  loop.advance(5s);
  EXPECT_EQ(shown("b", "app"), "running a.r1");
  loop.advance(4s);
  EXPECT_EQ(shown("b", "app"), "running b.r1");
}

TEST_F(SeveralDaemons, DoNotShowTheirOwnDeadPredecessorAsRunning) {
  add_job("app");
  start("a");
  loop.advance(5s);
  start("a");
  EXPECT_EQ(shown("a", "app"), "paused ");
  loop.advance(4s);
  EXPECT_EQ(shown("a", "app"), "running a.r1");
  EXPECT_THAT(nodes["a"].disk.history.at(2).state.hints, ElementsAre(hint_for(Pause::daemon_died)));
}

TEST_F(SeveralDaemons, MoveNothingWhenTheyComeBackFromAnOutageOneByOne) {
  start_two();
  forum.cut_off = {"a", "b"};
  systems.at("app").append({"x"});
  loop.advance(1min);
  EXPECT_THAT(systems.at("app").records, ElementsAre("x"));
  EXPECT_THAT(job_on("b", "app").glance().warnings, Contains(HasSubstr("may be out of date")));
  forum.cut_off = {"a"};
  loop.advance(3s);
  forum.cut_off = {};
  loop.advance(20s);
  EXPECT_EQ(shown("b", "app"), "running a.r1");
  EXPECT_EQ(nodes["a"].disk.history.size(), 2);
}

TEST_F(SeveralDaemons, NeverFenceALaterEpoch) {
  start_two();
  forum.cut_off = {"a"};
  loop.advance(10s);
  const int writer = systems.at("app").writer;
  for (const char* line : {"x", "y"}) {
    systems.at("app").append({line});
    loop.advance(2min);
  }
  EXPECT_THAT(job_on("a", "app").record().state.last_error, HasSubstr("has moved 'app'"));
  EXPECT_EQ(systems.at("app").writer, writer);
  EXPECT_THAT(systems.at("app").records, ElementsAre("x", "y"));
}

TEST_F(SeveralDaemons, SendAnOrderToTheNextKeeperButNotWhatMayOnlyBeDoneOnce) {
  start_two();
  kill("a");
  const auto order = command("b", "app", "pause");
  const auto once = command("b", "app", "resume", Petition::Kind::once);
  loop.advance(10s);
  EXPECT_EQ(*order, "done");
  EXPECT_THAT(once->value().error().cause, HasSubstr("may or may not take effect"));
  EXPECT_EQ(shown("b", "app"), "paused ");
}

TEST_F(SeveralDaemons, PassOnThatAJobHasCommittedBefore) {
  start_two();
  stop("a");
  stop("b");
  systems.at("app").progress.clear();
  start("c");
  loop.advance(5s);
  EXPECT_THAT(job_on("c", "app").record().state.last_error, HasSubstr("is gone"));
}

TEST_F(SeveralDaemons, MoveAJobToAMemberWithTheSameEntryIfThereIsOne) {
  start_two();
  plans["app"].fingerprint = "edited";
  reload("b");
  plans["app"].fingerprint = "";
  start("c");
  loop.advance(2s);
  stop("a");
  loop.run_until_idle();
  EXPECT_EQ(shown("b", "app"), "running c.r1");
}

TEST_F(SeveralDaemons, NeverTakeAJobBackToAnEarlierFromUnasked) {
  const auto configure = [this](const std::string& from) {
    plans["app"].fingerprint = plans["app"].selection = from;
    plans["app"].digest = from.size();
  };
  add_job("app");
  configure("one");
  start("a");
  loop.advance(5s);
  start("b");
  configure("both");
  reload("a");
  stop("a");
  loop.advance(10s);
  EXPECT_THAT(job_on("b", "app").record().state.last_error, HasSubstr("an earlier `from`"));

  start("a");
  loop.advance(3s);
  EXPECT_EQ(shown("b", "app"), "running a.r1");

  stop("a");
  loop.advance(10s);
  nodes["b"].daemon->supervisor.find<Sink>("app")->restart();
  loop.advance(3s);
  EXPECT_EQ(shown("b", "app"), "running b.r1");
}

TEST_F(SeveralDaemons, LetAFailingJobTryTheEntryThatMayMendIt) {
  start_two();
  systems.at("app").append({std::string(FakeSystems::poison)});
  loop.advance(3s);
  ASSERT_TRUE(job_on("b", "app").record().state.failing_since);

  plans["app"].on_bad_record = OnBadRecord::skip;
  plans["app"].fingerprint = "edited";
  ++plans["app"].digest;
  reload("a");
  loop.advance(5s);
  EXPECT_EQ(shown("b", "app"), "running a.r1");
}

TEST_F(SeveralDaemons, DoNotStallForANamesakeThatHasJustDied) {
  start_two();
  kill("b");
  start("b again", 1, "b");
  loop.advance(20s);
  for (const Transition& row : nodes["b again"].disk.history) {
    EXPECT_NE(row.state.status, Status::stalled);
  }
  EXPECT_EQ(shown("b again", "app"), "running a.r1");
}

TEST_F(SeveralDaemons, DoNotBeginAJobAgainUnderAnotherIdPrefix) {
  start_two();
  plans["app"].destination.id_prefix = "new-";
  ++plans["app"].digest;
  reload("b");
  systems.at("app").progress.clear();  // As it looks under that prefix.
  stop("a");
  loop.advance(5s);
  EXPECT_THAT(job_on("b", "app").record().state.last_error, HasSubstr("is gone"));
}

TEST_F(SeveralDaemons, StallTheirSinksWhileTheyCannotJoin) {
  add_job("app");
  forum.cut_off = {"a"};
  start("a");
  loop.advance(8s);
  EXPECT_THAT(job_on("a", "app").record().state.error, HasSubstr("out of reach"));
  forum.cut_off = {};
  loop.advance(10s);
  EXPECT_EQ(shown("a", "app"), "running a.r1");
}

TEST_F(SeveralDaemons, KeepAPauseFromBeforeTheySharedTheCluster) {
  add_job("app");
  nodes["b"].disk.intent.paused = {"app"};
  start("a");
  start("b", 0);
  loop.advance(10s);
  EXPECT_THAT(job_on("a", "app").record().state.hints, ElementsAre("Paused by a user"));
}

TEST_F(SeveralDaemons, ForgetThePauseOfASinkThatAllDropAtOnce) {
  start_two();
  command("a", "app", "pause");
  for (auto& [name, node] : nodes) {
    node.daemon->supervisor.apply({}, {{"default", 1}}, [] {});
  }
  loop.advance(2s);
  reload("a");
  reload("b");
  loop.advance(2s);
  EXPECT_EQ(shown("b", "app"), "running a.r1");
}

TEST_F(SeveralDaemons, KeepEachHistoryInOrderAndWithItsOwnCrash) {
  start_two();
  kill("a");
  loop.advance(20s);
  start("a");
  loop.advance(2s);
  const std::vector<Transition>& rows = nodes["a"].disk.history;
  ASSERT_EQ(rows.size(), 4);
  EXPECT_THAT(rows[2].state.hints, ElementsAre(hint_for(Pause::daemon_died)));
  EXPECT_TRUE(std::ranges::is_sorted(rows, {}, [](const auto& row) { return row.state.since; }));
}

TEST_F(SeveralDaemons, PostAgainWhatIsGarbledAndStandBackFromWhatIsNewer) {
  start_two();
  forum.append({.key = "job/app", .value = R"({"version":1,"record":7})"});
  loop.advance(1s);
  forum.compact();
  start("c");
  loop.advance(1s);
  EXPECT_EQ(shown("c", "app"), "running a.r1");

  forum.append({.key = "place/app", .value = "{\"version\":2}"});
  loop.advance(1s);
  EXPECT_THAT(job_on("a", "app").glance().warnings, Contains(HasSubstr("newer format")));
  EXPECT_EQ(shown("a", "app"), "running a.r1");
}

TEST_F(SeveralDaemons, AreQuietWhileNothingHappens) {
  start_two();
  const std::uint64_t posts = forum.next_offset;
  loop.advance(5min);
  EXPECT_LE(forum.next_offset - posts, 6);
}

TEST_F(SeveralDaemons, GoOnFromALogOfVersion1) {
  std::ifstream stored("tests/unit/core/fixtures/cluster-v1.txt");
  for (std::string key, value; stored >> key >> std::ws && std::getline(stored, value);) {
    forum.append({.key = key, .value = value});
  }
  add_job("app");
  add_job("copy").stream.emplace();
  start("b");
  loop.advance(10s);

  EXPECT_THAT(job_on("b", "app").record().state.hints, ElementsAre("Paused by a user"));
  EXPECT_EQ(nodes["b"].disk.intent.witnessed("sinkd-app"), 3);
  const StreamRecord& run = job_on<Stream>("b", "copy").record();
  EXPECT_EQ(run.run_id, "20260911T212514616Z-00ff");
  EXPECT_EQ(run.state.by, Agent::user);
  EXPECT_EQ(run.limits.events, 100);
  EXPECT_EQ(events_in(run.tally), 42);
}

}  // namespace
}  // namespace sinkd
