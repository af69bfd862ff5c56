#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

class Loading : public Tailing {
 protected:
  Loading() { options.shape.bounded = true; }

  /// Reads until the load ends, and returns every message that it has sent.
  Lines load() {
    for (int round = 0; round < 10'000; ++round) {
      read();
      commit();
      if (batch.hydrated || batch.obstacle) {
        return column("message");
      }
      tend(batch.drained ? 1s : 0s);
    }
    ADD_FAILURE() << "the load does not end";
    return {};
  }
};

TEST_F(Loading, EndsWithAnUnterminatedLastLine) {
  append("app.log", "a\nb");
  start();
  EXPECT_THAT(load(), ElementsAre("a", "b"));
  EXPECT_THAT(batch.rows, SizeIs(1));
  EXPECT_TRUE(batch.drained);
}

TEST_F(Loading, EndsWithAPendingMultilineRecord) {
  start_records_with("^\\S");
  append("app.log", "a\n one\nb\n two\n");
  start();
  EXPECT_THAT(load(), ElementsAre("a\n one", "b\n two"));
  EXPECT_THAT(batch.rows, SizeIs(1));
}

TEST_F(Loading, ReadsRotatedAndCompressedFilesOldestFirst) {
  append_gzip("app.log.2.gz", "a\nb");
  append("app.log.1", "c\nd");
  append("app.log", "e\n");
  start();
  EXPECT_THAT(load(), ElementsAre("a", "b", "c", "d", "e"));
}

TEST_F(Loading, LeavesWhatIsWrittenAfterItsStartButFinishesAHalfWrittenLine) {
  append("app.log", "a\nhal");
  start();
  append("app.log", "f\nlater\n");
  append("other.log", "later\n");
  EXPECT_THAT(load(), ElementsAre("a", "half"));
}

TEST_F(Loading, FollowsARotationToTheEndThatItNoted) {
  append("app.log", numbered("a", 100));
  want.max_rows = 10;
  start();
  read();
  commit();
  copy("app.log", "app.log.1");
  truncate("app.log");
  append("app.log", "later\n");
  EXPECT_EQ(load(), lines_of(numbered("a", 100)));
  EXPECT_TRUE(batch.hydrated);
}

TEST_F(Loading, TheLastRowEndsItEvenIfItFillsTheBatch) {
  append("app.log", "a\nb\n");
  append("empty.log", "");
  want.max_rows = 2;
  start();
  EXPECT_THAT(read().rows, SizeIs(2));
  EXPECT_TRUE(batch.hydrated);
}

TEST_F(Loading, ResumesAfterACrashAtAnyRow) {
  start_records_with("^\\S");
  append_gzip("app.log.1.gz", "a\n one\nb\n");
  append("app.log", "c\n two\nd");
  want.max_rows = 1;
  for (int crashes = 0; crashes < 20 && !batch.hydrated; ++crashes) {
    start();
    tend();
    read();
    commit();
  }
  EXPECT_TRUE(batch.hydrated);
  EXPECT_THAT(column("message"), ElementsAre("a\n one", "b", "c\n two", "d"));
}

TEST_F(Loading, SkipsAllOfAFileThatIsTooOld) {
  options.ignore_older = 1h;
  append("old.log", "a\nb");
  backdate("old.log", 2h);
  append("app.log", "c\n");
  start();
  tend();
  EXPECT_THAT(load(), ElementsAre("c"));
}

TEST_F(Loading, AFileThatIsTruncatedUnderItIsAnError) {
  append("app.log", numbered("a", 100));
  want.max_rows = 10;
  start();
  read();
  commit();
  truncate("app.log");
  load();
  EXPECT_FALSE(batch.hydrated);
  EXPECT_THAT(batch.obstacle.value_or(Error()).cause, HasSubstr("app.log was truncated"));
}

TEST_F(Loading, AGlobThatMatchesNothingIsAnError) {
  boot();
  const Result<Source::Opened> opened = source->open({}, Start::beginning, call);
  ASSERT_FALSE(opened);
  EXPECT_THAT(opened.error().cause, HasSubstr("matches no file"));
  EXPECT_EQ(opened.error().recovery, Recovery::needs_operator);
  EXPECT_EQ(source->check(call).findings.at(0).severity, Severity::problem);
}

}  // namespace
}  // namespace sinkd::file
