#include <fstream>

#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using testing::Each;

class Naming : public Tailing {};

TEST_F(Naming, NumberedFilesWithNoLogBesideThemAreLogsOfTheirOwn) {
  select({"1*", "w.log.*"});
  const Lines names{"10.0.0.1", "10.0.0.2", "192.168.100.101", "w.log.1", "w.log.2"};
  Lines paths;
  for (const std::string& name : names) {
    append(name, "half");
    paths.push_back(path(name));
  }
  start();
  tend(1min);
  EXPECT_THAT(deliver_later(), IsEmpty());
  for (const std::string& name : names) {
    append(name, " and half\n");
  }
  EXPECT_THAT(deliver(), Each("half and half"));
  EXPECT_THAT(column("path"), testing::UnorderedElementsAreArray(paths));
}

TEST_F(Naming, RotationsAreKnownAtAStartWithNoLiveFile) {
  select({"app.log*"});
  append("app.log.2", "a\n");
  append("app.log.1", "b\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("a", "b"));
  EXPECT_THAT(column("path"), Each(path("app.log")));
}

TEST_F(Naming, RotatedWinsOverFilesForANameThatExtendsALog) {
  select({"app.*"});
  options.selection.rotated = {Glob::anchored("*.old", folder)};
  append("app.err", "");
  append("app.log", "a\n");
  start();
  deliver();
  copy("app.log", "app.log.old");
  EXPECT_THAT(deliver(), IsEmpty());
  truncate("app.log");
  append("app.log", "b\n");
  EXPECT_THAT(deliver_later(), ElementsAre("b"));
}

TEST_F(Naming, ANumberBeforeTheExtensionMakesARotationOnlyWithRotated) {
  options.selection.rotated = {Glob::anchored("app.*.log", folder)};
  append("app.log", "a\n");
  append("worker.log", "w\n");
  append("worker.1.log", "w\n");
  start();
  EXPECT_THAT(deliver(), UnorderedElementsAre("a", "w", "w"));
  copy("app.log", "app.1.log");
  EXPECT_THAT(deliver(), IsEmpty());
  truncate("app.log");
  append("app.log", "b\n");
  EXPECT_THAT(deliver_later(), ElementsAre("b"));
}

class Preallocated : public Tailing {
 protected:
  Preallocated() {
    append("app.log", "");
    std::filesystem::resize_file(path("app.log"), std::size_t{1024} * 1024);
  }

  void write(const std::string& text) {
    std::fstream(path("app.log")).seekp(end) << text;
    end += std::ssize(text);
  }

  std::streamoff end = 0;
};

TEST_F(Preallocated, LinesAreReadAsTheyFillTheFile) {
  start();
  EXPECT_THAT(deliver(), IsEmpty());
  for (const int count : {1, 500, 3, 50'000, 2}) {
    write(numbered("line", count));
    EXPECT_EQ(deliver(), lines_of(numbered("line", count)));
  }
  EXPECT_TRUE(batch.hydrated);
  write("hal");
  EXPECT_THAT(deliver_later(), IsEmpty());
  start();
  EXPECT_THAT(deliver(), IsEmpty());
  write("f\n");
  EXPECT_THAT(deliver(), ElementsAre("half"));
}

TEST_F(Preallocated, AHoleBeforeTheLinesIsSkipped) {
  end = 500'000;
  write("a\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("a"));
  write("b\n");
  EXPECT_THAT(deliver(), ElementsAre("b"));
}

TEST_F(Preallocated, TheFileMayGrowAndBeRenamed) {
  write(numbered("a", 500));
  start();
  deliver();
  write(numbered("b", 5000));
  std::filesystem::resize_file(path("app.log"), std::size_t{2048} * 1024);
  EXPECT_THAT(deliver(), SizeIs(5000));
  write("c\n");
  move("app.log", "app.log.1");
  append("app.log", "d\n");
  EXPECT_THAT(deliver_later(), ElementsAre("c", "d"));
  EXPECT_EQ(health.lag_bytes, 0);
  EXPECT_THAT(losses, IsEmpty());
}

class Joining : public Tailing {
 protected:
  [[nodiscard]] std::string joined() const {
    std::string text;
    for (const std::string& piece : column("message")) {
      text += piece;
    }
    return text;
  }
};

TEST_F(Joining, AJsonLineWithInvalidUtf8IsStillADocument) {
  options.shape.parse = Parse::json;
  append("app.log", " {\"a\":\"\xFF \xE2\x82 é\"}\n{\"b\":1}\n{\xFF}\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("{\"a\":\"\uFFFD \uFFFD é\"}", "{\"b\":1}", "{\xFF}"));
  EXPECT_TRUE(sent.at(0).document);
  EXPECT_FALSE(sent.at(2).document);
}

TEST_F(Joining, ADockerLineWithInvalidUtf8IsUnwrappedAndResumesBetweenItsPieces) {
  options.shape.parse = Parse::docker;
  options.shape.max_line = 40;
  want.max_rows = 1;
  const std::string text = "é" + std::string(200, '\xFF') + "end";
  append("app.log", R"({"log":")" + text + R"(\n","stream":"stdout","time":"T"})" + '\n');
  do {
    start();
    read();
    commit();
  } while (!batch.drained);
  EXPECT_EQ(joined(), text);
  EXPECT_THAT(column("stream"), Each("stdout"));
}

TEST_F(Joining, ACriPartAtTheEndOfAnArchiveWaitsForTheNextFile) {
  options.shape.parse = Parse::cri;
  append_gzip("app.log.1.gz", "T stdout F a\nT stdout P b\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("a"));
  append("app.log", "T stdout F c\n");
  EXPECT_THAT(deliver(), ElementsAre("bc"));
}

TEST_F(Joining, ACriPartAtTheEndOfAnArchiveDoesNotWaitForEver) {
  options.shape.parse = Parse::cri;
  append_gzip("app.log.1.gz", "T stdout P a\n");
  start();
  EXPECT_THAT(deliver(), IsEmpty());
  tend(20s);
  EXPECT_THAT(deliver(), ElementsAre("a"));
  EXPECT_THAT(column("partial"), ElementsAre("t"));
}

TEST_F(Joining, ARecordOfVeryManyLinesGoesInPieces) {
  start_records_with("^S");
  const std::string record = "S" + std::string(70'000, '\n') + "end";
  append("app.log", record + '\n');
  start();
  deliver_later();
  EXPECT_THAT(column("partial"), ElementsAre("t", "-"));
  EXPECT_TRUE(joined() == record);
}

}  // namespace
}  // namespace sinkd::file
