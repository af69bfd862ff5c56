#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using testing::AllOf;
using testing::Each;

/// Files that are alike without being the same, and files that go and come back.
class Identity : public Tailing {
 protected:
  void begin_with(const std::string& text, const std::string& name = "app.log") {
    append(name, text);
    start();
    deliver();
    tick();
  }

  void shift(const std::string& extension) {
    for (int age = 5; age > 0; --age) {
      const std::string name = "app.log." + std::to_string(age) + extension;
      if (exists(name)) {
        move(name, "app.log." + std::to_string(age + 1) + extension);
      }
    }
  }

  /// A running daemon sees the file empty.
  void copytruncate(bool packed = false) {
    tick();
    shift(packed ? ".gz" : "");
    copy("app.log", "app.log.1");
    truncate("app.log");
    if (source) {
      tend();
    }
    if (packed) {
      compress("app.log.1");
    }
    tick();
  }

  void expect_nothing_more() {
    EXPECT_THAT(deliver_later(), IsEmpty());
    start();
    EXPECT_THAT(deliver_later(), IsEmpty()) << "sent again after a restart";
    EXPECT_THAT(losses, IsEmpty());
    EXPECT_THAT(health.warnings, IsEmpty());
  }

  const std::string banner = numbered("a line of the banner ", 60);
};

TEST_F(Identity, AfterCopytruncateTheSameBannerIsSentAgain) {
  begin_with(banner);
  for (const std::string own : {"one\n", "one\ntwo\n", "three\n"}) {
    copytruncate();
    append("app.log", banner + own);
    EXPECT_EQ(deliver(), lines_of(banner + own));
  }
  expect_nothing_more();
}

TEST_F(Identity, ARestartRemembersThatACopyIsAGenerationOfItsOwn) {
  begin_with(banner);
  copytruncate();
  deliver();
  crash();
  append("app.log", banner + "new\n");
  start();
  EXPECT_EQ(deliver(), lines_of(banner + "new\n"));
  expect_nothing_more();
}

TEST_F(Identity, ATruncationCountsThatIsSeenBeforeTheDestinationIsReached) {
  begin_with(banner);
  boot();
  copy("app.log", "app.log.1");
  tick();
  truncate("app.log");
  tend();
  append("app.log", banner + "new\n");
  open();
  EXPECT_EQ(deliver(), lines_of(banner + "new\n"));
  expect_nothing_more();
}

TEST_F(Identity, IdenticalGenerationsAreEachSentUnderCopytruncate) {
  begin_with(banner);
  for (int round = 0; round < 3; ++round) {
    copytruncate();
    append("app.log", banner);
    EXPECT_EQ(deliver(), lines_of(banner));
  }
  expect_nothing_more();
}

TEST_F(Identity, IdenticalGenerationsAreEachSentUnderCopytruncateAndCompress) {
  begin_with(banner);
  for (int round = 0; round < 3; ++round) {
    copytruncate(true);
    append("app.log", banner);
    EXPECT_EQ(deliver(), lines_of(banner));
  }
  expect_nothing_more();
}

TEST_F(Identity, IdenticalGenerationsAreEachSentUnderCreateAndCompress) {
  begin_with(banner);
  for (int round = 0; round < 3; ++round) {
    shift(".gz");
    move("app.log", "app.log.1");
    append("app.log", "");
    tick();
    compress("app.log.1");
    tend();
    tick();
    append("app.log", banner);
    EXPECT_EQ(deliver(), lines_of(banner));
  }
  expect_nothing_more();
}

TEST_F(Identity, IdenticalGenerationsAreEachSentAfterDowntime) {
  begin_with("same\n");
  crash();
  for (int round = 0; round < 3; ++round) {
    copytruncate();
    append("app.log", "same\n");
  }
  start();
  EXPECT_THAT(deliver(), ElementsAre("same", "same", "same"));
  expect_nothing_more();
}

TEST_F(Identity, AGenerationOfOnlyAHeaderIsSentAfterDowntime) {
  begin_with("id,name\n1,a\n");
  crash();
  copytruncate();
  append("app.log", "id,name\n");
  copytruncate();
  append("app.log", "id,name\n2,b\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("id,name", "id,name", "2,b"));
  expect_nothing_more();
}

TEST_F(Identity, CopiesOfAFileThatIsNeverTruncatedAreNotSent) {
  begin_with(banner);
  for (int round = 0; round < 3; ++round) {
    shift("");
    copy("app.log", "app.log.1");
    tick();
    append("app.log", "more\n");
    EXPECT_THAT(deliver(), ElementsAre("more"));
  }
  expect_nothing_more();
}

TEST_F(Identity, AnotherLogThatStartsLikeADeletedOneIsSentWhole) {
  begin_with(banner, "job1.log");
  crash();
  append("job2.log", banner + "own\n");
  remove("job1.log");
  sent.clear();
  start();
  EXPECT_EQ(deliver(), lines_of(banner + "own\n"));
  EXPECT_THAT(column("path"), Each(path("job2.log")));
}

TEST_F(Identity, ACopyThatKeepsTheExtensionIsNotSentAgain) {
  begin_with(banner);
  crash();
  append("app.log", "last\n");
  copy("app.log", "app.1.log");
  truncate("app.log");
  start();
  EXPECT_THAT(deliver(), ElementsAre("last"));
}

TEST_F(Identity, AFileThatVanishesInDowntimeIsAWarningUntilRotatedFindsIt) {
  begin_with("a\n");
  crash();
  append("app.log", "b\n");
  move("app.log", "old/app.log.1");
  append("app.log", "c\n");
  start();
  EXPECT_THAT(deliver_later(), ElementsAre("c"));
  EXPECT_THAT(health.warnings,
              ElementsAre(AllOf(HasSubstr(path("app.log")), HasSubstr("after offset 2"))));
  options.selection.rotated = {Glob::anchored("old/*", folder)};
  reload();
  EXPECT_THAT(deliver(), ElementsAre("b"));
  EXPECT_THAT(health.warnings, IsEmpty());
}

TEST_F(Identity, AFileThatComesBackGoesOnWhereItWas) {
  append("app.log.1", "");
  begin_with("a\n");
  crash();
  move("app.log", "away");
  start();
  deliver_later();
  start();
  deliver_later();
  append("away", "b\n");
  move("away", "app.log");
  EXPECT_THAT(deliver(), ElementsAre("b"));
  expect_nothing_more();
}

TEST_F(Identity, TheEntryOfAVanishedFileFitsNoOtherFileAndGoesAfterADay) {
  append("app.log.1", "");
  begin_with(banner);
  crash();
  remove("app.log");
  start();
  deliver_later();
  crash();
  append("app.log", banner + "new\n");
  start();
  EXPECT_EQ(deliver(), lines_of(banner + "new\n"));
  EXPECT_THAT(progress, SizeIs(3));
  tend(25h);
  deliver();
  EXPECT_THAT(progress, SizeIs(2));
}

TEST_F(Identity, AFileThatWasTruncatedInDowntimeMayWriteItsOldLinesAgain) {
  begin_with(banner);
  crash();
  truncate("app.log");
  start();
  deliver_later();
  append("app.log", banner);
  EXPECT_EQ(deliver(), lines_of(banner));
}

TEST_F(Identity, AnUnreadableArchiveThatIsTooOldIsOnlyAWarning) {
  options.ignore_older = 1h;
  append("app.log", "a\n");
  append_gzip("app.log.9.gz", "old\n");
  backdate("app.log.9.gz", 100h);
  ::chmod(path("").c_str(), 0755);
  ::chmod(path("app.log.9.gz").c_str(), 0);
  const bool was_root = ::geteuid() == 0 && ::seteuid(65534) == 0;
  start();
  EXPECT_THAT(deliver_later(), ElementsAre("a"));
  EXPECT_TRUE(!was_root || ::seteuid(0) == 0);
  EXPECT_FALSE(batch.obstacle);
  EXPECT_TRUE(batch.hydrated);
  EXPECT_THAT(health.warnings, ElementsAre(HasSubstr("app.log.9.gz")));
}

TEST_F(Identity, ManyFilesThatAreReplacedInDowntimeAreSentAndMakeOneWarning) {
  constexpr int count = 200;
  const Lines names = lines_of(numbered("", count));
  for (const std::string& name : names) {
    append("old/" + name + ".log", "header\n");
  }
  select({"**/*.log"});
  start();
  deliver();
  crash();
  tick();
  remove("old");
  for (const std::string& name : names) {
    append(name + ".log", "header\nrow\n");
  }
  start();
  EXPECT_THAT(deliver(), SizeIs(2 * count));
  EXPECT_THAT(health.warnings, ElementsAre(HasSubstr("(and 199 more)")));
}

}  // namespace
}  // namespace sinkd::file
