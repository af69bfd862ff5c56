#include <fstream>
#include <thread>

#include "core/model/text.hpp"
#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

TEST_F(Tailing, ThePresentStartsAtTheLineThatIsBeingWritten) {
  append_gzip("app.log.2.gz", "old\n");
  append("app.log.1", "old\n");
  append("app.log", "old\n" + std::string(5000, 'x'));
  start(Start::present);
  append("app.log", "\n");
  append("new.log", "new\n");
  start(Start::present);
  EXPECT_THAT(deliver_later(), UnorderedElementsAre(std::string(5000, 'x'), "new"));
}

TEST_F(Tailing, ThePresentCountsOnlyOnceEvenWithNoFiles) {
  start(Start::present);
  append("app.log", "a\n");
  start(Start::present);
  EXPECT_THAT(deliver(), ElementsAre("a"));
}

TEST_F(Tailing, EmptyProgressStartsOver) {
  append("app.log", "a\n");
  start();
  deliver();
  fail_attempt();
  progress.clear();
  open();
  EXPECT_THAT(deliver(), ElementsAre("a"));
}

TEST_F(Tailing, ALookAtARivalsProgressLeavesNoTrace) {
  append("app.log", "a\n");
  start();
  deliver();
  const Progress ours = progress;
  append("app.log", "b\n");
  deliver();
  boot();
  open();
  EXPECT_THAT(read().rows, IsEmpty());
  fail_attempt();
  progress = ours;
  open();
  EXPECT_THAT(deliver(), ElementsAre("b"));
}

TEST_F(Tailing, AProbeIsReachedWithTheLastWholeLineThatItFound) {
  start();
  EXPECT_TRUE(read().hydrated);
  append("app.log", "a\nb\nhalf");
  want = {.max_rows = 1, .max_bytes = 1000, .probe = 7};
  EXPECT_EQ(read().reached, 0);
  EXPECT_EQ(read().reached, 0) << "the half line may be whole by now";
  EXPECT_EQ(read().reached, 7);
  want.probe = 8;
  append("app.log", "\nc\n");
  EXPECT_EQ(read().reached, 7);
  append("app.log", "later\n");
  EXPECT_EQ(read().reached, 8);
}

TEST_F(Tailing, ABusyFileDoesNotStarveAnother) {
  append("a.log", numbered("a", 100'000));
  append("b.log", "b\n");
  start();
  read();
  read();
  commit();
  EXPECT_THAT(column("message"), testing::Contains("b"));
  EXPECT_FALSE(batch.hydrated);
}

TEST_F(Tailing, WhileNothingMovesThereIsNoDelta) {
  append_gzip("app.log.1.gz", "a\n");
  append("app.log", "b\nhalf");
  start();
  deliver();
  start();
  for (int round = 0; round < 5; ++round) {
    tend(1h);
    EXPECT_THAT(read().delta, IsEmpty());
  }
}

TEST_F(Tailing, AWaitingReadEndsAtANewLineOrAStop) {
  append("app.log", "a\n");
  start();
  deliver();
  want.wait = 1h;
  {
    const std::jthread writer([this] { append("app.log", "b\n"); });
    EXPECT_THAT(read().rows, SizeIs(1));
  }
  std::stop_source stop;
  call = Call(1h, stop.get_token());
  const std::jthread supervisor([&] { stop.request_stop(); });
  EXPECT_THAT(read().rows, IsEmpty());
}

TEST_F(Tailing, APathThatIsNotUtf8SurvivesInTheProgress) {
  const std::string name = "a \xFF%41\n.log";
  append(name, "a\n");
  start();
  deliver();
  for (const auto& [key, value] : progress) {
    EXPECT_EQ(printable(value), value);
  }
  append(name, "b\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("b"));
  EXPECT_EQ(sent.back().origin.name, path(name));
}

TEST_F(Tailing, ProgressOfFormat1IsResumed) {
  std::ifstream fixture("tests/unit/file/progress-v1.txt");
  for (std::string key, value; fixture >> key >> std::ws && std::getline(fixture, value);) {
    const std::size_t at = value.find("/var/log/");
    progress[key] = at == std::string::npos ? value : value.substr(0, at) + path("app.log");
  }
  append_gzip("app.log.1.gz", numbered("rotated", 500));
  append("app.log", "first\nsecond\nthird\n");
  start();
  EXPECT_THAT(deliver_later(), ElementsAre("third"));
}

TEST_F(Tailing, ANewerOrDamagedEntryNeedsAnOperator) {
  boot();
  for (const auto& [entry, cause] : {std::pair(Progress{{"begun", "2"}}, "format 2"),
                                     std::pair(Progress{{"id", "2 anything"}}, "format 2"),
                                     std::pair(Progress{{"id", "1 1 2"}}, "damaged")}) {
    const auto opened = source->open(entry, Start::beginning, call);
    ASSERT_FALSE(opened);
    EXPECT_THAT(opened.error().cause, HasSubstr(cause));
    EXPECT_EQ(opened.error().recovery, Recovery::needs_operator);
  }
}

}  // namespace
}  // namespace sinkd::file
