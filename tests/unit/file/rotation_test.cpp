#include <fstream>

#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using testing::Each;

enum class Outage : std::uint8_t { none, destination, daemon };

/// Each test has to hold whichever part is down while the files change.
class Rotating : public Tailing, public testing::WithParamInterface<Outage> {
 protected:
  void deliver_then_go_down(const std::string& text) {
    append("app.log", text);
    start();
    deliver();
    if (GetParam() == Outage::daemon) {
      crash();
    } else if (GetParam() == Outage::destination) {
      fail_attempt();
    }
  }

  Lines come_back() {
    if (GetParam() == Outage::daemon) {
      start();
    } else if (GetParam() == Outage::destination) {
      tend();
      open();
    }
    Lines lines = deliver_later();
    start();
    EXPECT_THAT(deliver_later(), IsEmpty()) << "sent again after a restart";
    EXPECT_THAT(losses, IsEmpty());
    return lines;
  }
};

std::string outage_name(const testing::TestParamInfo<Outage>& outage) {
  return Lines{"None", "Destination", "Daemon"}.at(outage.index);
}

INSTANTIATE_TEST_SUITE_P(Outages, Rotating,
                         testing::Values(Outage::none, Outage::destination, Outage::daemon),
                         outage_name);

TEST_P(Rotating, GenerationsArriveOldestFirstUnderThePathBeforeRotation) {
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("app.log", "app.log.10");
  compress("app.log.10");
  append_gzip("app.log.2.gz", "c\n");
  append("app.log.1", "d\n");
  append("app.log", "e\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c", "d", "e"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
  EXPECT_EQ(sent.back().origin.key, "web-1:" + path("app.log"));
  EXPECT_EQ(sent[0].origin.id, sent[1].origin.id);
  EXPECT_NE(sent[1].origin.id, sent[2].origin.id);
}

TEST_P(Rotating, DatedNamesGoByTheirDates) {
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("app.log", "app.log-20260909");
  append("app.log-20260911", "d\n");
  append_gzip("app.log-20260910.gz", "c\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c", "d"));
}

TEST_P(Rotating, CopytruncateIsNoticedAlthoughTheFileHasGrownBack) {
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  copy("app.log", "app.log.1");
  truncate("app.log");
  append("app.log", "a longer line\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "a longer line"));
}

TEST_P(Rotating, ACopyThatEndsBeforeWhatWasSentIsNotSentAgain) {
  deliver_then_go_down("first\nsecond\ndoomed\n");
  append("app.log.1", "first\nsecond\n");
  truncate("app.log");
  append("app.log", "new\n");
  EXPECT_THAT(come_back(), ElementsAre("new"));
}

TEST_P(Rotating, ACopyOfAFileThatGoesOnIsNotSent) {
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  copy("app.log", "app.log.1");
  append("app.log", "c\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c"));
}

TEST_P(Rotating, TheHoleThatAWriterLeavesAfterCopytruncateIsSkipped) {
  const std::string old = numbered("old", 30'000);
  deliver_then_go_down(old);
  copy("app.log", "app.log.1");
  truncate("app.log");
  std::fstream(path("app.log")).seekp(std::ssize(old)) << "new\n";
  EXPECT_THAT(come_back(), ElementsAre("new"));
}

TEST_P(Rotating, GenerationsWithOneLongHeaderAreToldApart) {
  const std::string header(3000, 'h');
  deliver_then_go_down(header + "\n");
  append("app.log", "a\n");
  copy("app.log", "app.log.2");
  compress("app.log.2");
  append("app.log.1", header + "\nb\n");
  truncate("app.log");
  append("app.log", header + "\nc\n");
  const Lines lines = come_back();
  EXPECT_THAT(lines, UnorderedElementsAre("a", header, "b", header, "c"));
  if (GetParam() == Outage::daemon) {
    EXPECT_THAT(lines, ElementsAre("a", header, "b", header, "c"));
  }
}

TEST_P(Rotating, GenerationsWithTheSameLinesAreEachSent) {
  deliver_then_go_down("alive\n");
  move("app.log", "app.log.2");
  compress("app.log.2");
  tick();
  append("app.log.1", "alive\n");
  tick();
  append("app.log", "alive\n");
  EXPECT_THAT(come_back(), ElementsAre("alive", "alive"));
}

TEST_P(Rotating, AFileThatIsDeletedAndMadeAnewIsReadFromItsStart) {
  deliver_then_go_down("id,name\n1,a\n");
  remove("app.log");
  append("app.log", "id,name\n2,b\n3,c\n");
  EXPECT_THAT(come_back(), ElementsAre("id,name", "2,b", "3,c"));
}

TEST_P(Rotating, AFileThatIsReplacedByALongerCopyGoesOn) {
  deliver_then_go_down("a\n");
  append("new", "a\nb\n");
  tick();
  move("new", "app.log");
  EXPECT_THAT(come_back(), ElementsAre("b"));
}

TEST_P(Rotating, ARenameWithinTheGlobKeepsThePathAndTheOrder) {
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("app.log", "app-2026-09-11.log");
  append("app.log", "c\n");
  if (source) {
    tend();
  }
  compress("app-2026-09-11.log");
  EXPECT_THAT(come_back(), ElementsAre("b", "c"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
}

TEST_P(Rotating, RotatedNamesOtherSchemes) {
  options.selection.rotated = {Glob::anchored("old/*.txt", folder)};
  append("other.log", "");
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("app.log", "old/app_9.txt");
  compress("old/app_9.txt");
  append("old/app_10.txt", "c\n");
  append("app.log", "d\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c", "d"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
}

TEST_P(Rotating, AGlobThatMatchesRotatedNamesSendsNothingTwice) {
  select({"*"});
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("app.log", "app.log.2");
  compress("app.log.2");
  append("app.log.1", "c\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
}

TEST_P(Rotating, TheKubeletRotatesWhereTheLinkPoints) {
  append("pod/0.log", "");
  std::filesystem::create_symlink("pod/0.log", path("app.log"));
  deliver_then_go_down("a\n");
  append("app.log", "b\n");
  move("pod/0.log", "pod/0.log.20260911-100000");
  compress("pod/0.log.20260911-100000");
  append("pod/0.log.20260911-110000", "c\n");
  append_gzip("pod/0.log.20260911-110000.tmp", "c\n");
  append("pod/0.log", "d\n");
  EXPECT_THAT(come_back(), ElementsAre("b", "c", "d"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
}

TEST_P(Rotating, AnUnterminatedLastLineComesBeforeTheNextFile) {
  deliver_then_go_down("a\nno end");
  move("app.log", "app.log.1");
  append("app.log", "b\n");
  EXPECT_THAT(come_back(), ElementsAre("no end", "b"));
}

TEST_F(Tailing, AWriterMayFinishItsLineAfterTheRename) {
  append("app.log", "ha");
  start();
  EXPECT_THAT(deliver_later(), IsEmpty());
  move("app.log", "app.log.1");
  append("app.log", "next\n");
  EXPECT_THAT(deliver(), IsEmpty());
  append("app.log.1", "lf\n");
  EXPECT_THAT(deliver(), ElementsAre("half", "next"));
}

TEST_F(Tailing, RenamecopySendsNothingTwice) {
  select({"*"});
  append("app.log", "a\n");
  start();
  move("app.log", "app.log.tmp");
  EXPECT_THAT(deliver(), ElementsAre("a"));
  copy("app.log.tmp", "app.log.1");
  EXPECT_THAT(deliver(), IsEmpty());
  remove("app.log.tmp");
  EXPECT_THAT(deliver_later(), IsEmpty());
}

TEST_F(Tailing, AFileThatIsMovedAwayIsStillFollowed) {
  append("app.log", "a\n");
  start();
  move("app.log", "elsewhere");
  EXPECT_THAT(deliver_later(), ElementsAre("a"));
  append("elsewhere", "b\n");
  EXPECT_THAT(deliver(), ElementsAre("b"));
}

TEST_F(Tailing, AnArchiveThatIsStillBeingWrittenWaits) {
  const std::string text = numbered("line", 5000);
  append_gzip("whole", text);
  const std::string packed = contents("whole");
  append("app.log.1", text);
  append("app.log.1.gz", packed.substr(0, 4000));
  start();
  EXPECT_EQ(deliver(), lines_of(text));
  append("app.log.1.gz", packed.substr(4000));
  remove("app.log.1");
  EXPECT_THAT(deliver_later(), IsEmpty());
  EXPECT_EQ(health.held_deleted_bytes, 0);
  EXPECT_FALSE(batch.obstacle);
}

TEST_F(Tailing, AnArchiveOfSeveralMembersResumesWhereItStopped) {
  append_gzip("app.log.1.gz", numbered("a", 20'000));
  append_gzip("app.log.1.gz", numbered("b", 20'000));
  do {
    if (sent.size() % 7 == 0) {
      start();
    }
    read();
    commit();
  } while (!batch.drained);
  EXPECT_EQ(column("message"), lines_of(numbered("a", 20'000) + numbered("b", 20'000)));
}

TEST_F(Tailing, AnArchiveThatIsUnpackedAgainIsNotSentAgain) {
  append_gzip("app.log.1.gz", "a\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("a"));
  append("app.log.1", "a\n");
  remove("app.log.1.gz");
  EXPECT_THAT(deliver_later(), IsEmpty());
}

TEST_F(Tailing, AGenerationHasTheSameIdAfterACrashBeforeItsFirstCommit) {
  append("app.log", "a\n");
  start();
  const std::string id = read().origins.at(0).id;
  append("app.log", "b\n");
  move("app.log", "app.log.1");
  start();
  EXPECT_EQ(read().origins.at(0).id, id);
}

}  // namespace
}  // namespace sinkd::file
