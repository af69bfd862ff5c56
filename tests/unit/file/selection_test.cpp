#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using testing::Field;

/// Makes file modes count, also for root.
class AsAnotherUser {
 public:
  AsAnotherUser() : was_root_(::geteuid() == 0 && ::seteuid(65534) == 0) {}
  AsAnotherUser(const AsAnotherUser&) = delete;
  AsAnotherUser& operator=(const AsAnotherUser&) = delete;
  ~AsAnotherUser() { EXPECT_TRUE(!was_root_ || ::seteuid(0) == 0); }

 private:
  bool was_root_;
};

class Selecting : public Tailing {
 protected:
  Selecting() { set_mode("", 0755); }

  void set_mode(const std::string& name, mode_t mode) { ::chmod(path(name).c_str(), mode); }
  void link(const std::string& name, const std::string& target) {
    std::filesystem::create_symlink(target, path(name));
  }
  [[nodiscard]] std::string obstacle() const { return batch.obstacle.value_or(Error()).cause; }
};

TEST_F(Selecting, TwoStarsMatchAnyDepthAndEachFileOnce) {
  select({"**/*.log", "a/*.log"});
  append("top.log", "top\n");
  append("a/b/deep.log", "deep\n");
  append("a/mid.log", "mid\n");
  append("a/mid.txt", "other\n");
  append("a/.hidden.log", "hidden\n");
  link("a/b/loop", "../..");
  link("0.log", "top.log");
  link("self.log", "self.log");
  link("dangling.log", "nowhere");
  ::mkfifo(path("pipe.log").c_str(), 0600);
  start();
  EXPECT_THAT(deliver(), UnorderedElementsAre("top", "deep", "mid"));
  EXPECT_THAT(column("path"),
              UnorderedElementsAre(path("top.log"), path("a/b/deep.log"), path("a/mid.log")));
  EXPECT_FALSE(batch.obstacle);
}

TEST_F(Selecting, ExcludeTakesNamesPathsAndFolders) {
  select({"**/*.log"});
  for (const std::string pattern : {"debug*", "a/b.log", "**/old/**"}) {
    options.selection.exclude.push_back(Glob::floating(pattern, folder));
  }
  for (const std::string name :
       {"a/debug.log", "a/debug.log.1", "a/b.log.1", "a/old/x/c.log", "b.log"}) {
    append(name, name + "\n");
  }
  start();
  EXPECT_THAT(deliver(), ElementsAre("b.log"));
}

TEST_F(Selecting, FilesWithEqualBytesAreTwoFiles) {
  select({"*"});
  append("worker.1", numbered("same", 500));
  append("worker.2", numbered("same", 500));
  start();
  EXPECT_THAT(deliver(), SizeIs(1000));
  start();
  EXPECT_THAT(deliver(), IsEmpty());
}

TEST_F(Selecting, AGlobThatMatchesNothingIsAWarningUntilItDoes) {
  select({"later/*.log"});
  start();
  EXPECT_THAT(source->check(call).findings,
              ElementsAre(Field(&Finding::severity, Severity::warning)));
  EXPECT_THAT(health.warnings, ElementsAre("later/*.log matches no file"));
  append("later/a.log", "a\n");
  EXPECT_THAT(deliver(), ElementsAre("a"));
  EXPECT_THAT(health.warnings, IsEmpty());
}

TEST_F(Selecting, AFileThatLeavesTheGlobsAndComesBackIsNotSentAgain) {
  append("a.log", "same\n");
  append("b.txt", "same\n");
  start();
  deliver();
  select({"*.txt"});
  reload();
  append("a.log", "more\n");
  EXPECT_THAT(deliver_later(), ElementsAre("same"));
  start();
  tend(100h);
  deliver_later();
  select({"*"});
  reload();
  EXPECT_THAT(deliver(), ElementsAre("more"));
  EXPECT_THAT(losses, IsEmpty());
}

TEST_F(Selecting, AFolderThatIsMissingForAWhileIsNotSentAgain) {
  select({"disk/*.log"});
  append("disk/a.log", "a\n");
  start();
  deliver();
  crash();
  move("disk", "away");
  start();
  deliver_later();
  copy("away/a.log", "disk/a.log");
  append("disk/a.log", "b\n");
  EXPECT_THAT(deliver(), ElementsAre("b"));
}

TEST_F(Selecting, AnOldFileThatGrowsSendsOnlyWhatIsNew) {
  options.ignore_older = 1h;
  append("old.log", "old\n");
  append_gzip("old.log.1.gz", "older\n");
  append("new.log", "new\n");
  backdate("old.log", 2h);
  backdate("old.log.1.gz", 3h);
  start();
  EXPECT_THAT(deliver(), ElementsAre("new"));
  crash();
  append("old.log", "fresh\n");
  start();
  EXPECT_THAT(deliver(), ElementsAre("fresh"));
}

TEST_F(Selecting, WhatCannotBeReadIsAnObstacleAndTheRestIsDelivered) {
  select({"**/*.log"});
  for (const std::string name : {"open.log", "shut.log", "shut/a.log"}) {
    append(name, name + "\n");
  }
  set_mode("shut.log", 0);
  set_mode("shut", 0);
  {
    const AsAnotherUser user;
    start();
    EXPECT_THAT(deliver_later(), ElementsAre("open.log"));
    EXPECT_EQ(obstacle(), "cannot read " + path("shut.log") + ": Permission denied (and 1 more)");
    EXPECT_FALSE(batch.hydrated);
    EXPECT_THAT(source->check(call).findings,
                ElementsAre(Field(&Finding::severity, Severity::problem),
                            Field(&Finding::severity, Severity::problem)));
  }
  set_mode("shut.log", 0644);
  set_mode("shut", 0755);
  EXPECT_THAT(deliver(), UnorderedElementsAre("shut.log", "shut/a.log"));
  EXPECT_FALSE(batch.obstacle);
  EXPECT_TRUE(batch.hydrated);
}

TEST_F(Selecting, Utf16IsNamed) {
  append("app.log", std::string("\xFF\xFEh\0i\0\n\0", 8));
  start();
  EXPECT_THAT(deliver(), IsEmpty());
  EXPECT_THAT(obstacle(), HasSubstr("UTF-16"));
}

TEST_F(Selecting, ADamagedArchiveIsNamedAfterItsSoundLines) {
  append_gzip("whole", numbered("a", 10));
  append("app.log.1.gz", contents("whole").substr(0, contents("whole").size() - 4));
  start();
  EXPECT_THAT(deliver_later(), SizeIs(10));
  EXPECT_THAT(obstacle(), HasSubstr("cut short"));
}

TEST_F(Selecting, AForeignArchiveIsAnObstacleOnlyIfItMayHoldUnsentLines) {
  const std::string zstd = "\x28\xB5\x2F\xFD...";
  append("app.log", "a\n");
  start();
  deliver();
  append("app.log.1.zst", zstd);
  remove("app.log");
  append("app.log", "b\n");
  EXPECT_THAT(deliver_later(), ElementsAre("b"));
  EXPECT_FALSE(batch.obstacle);
  EXPECT_THAT(health.warnings, ElementsAre(HasSubstr("compressed with zstd")));

  crash();
  remove("app.log");
  start();
  deliver_later();
  EXPECT_THAT(obstacle(), HasSubstr("compressed with zstd"));
  append("app.log.1", "b\nc\n");
  EXPECT_THAT(deliver(), ElementsAre("c"));
  EXPECT_FALSE(batch.obstacle);
}

TEST_F(Selecting, MoreFilesThanDescriptorsAreAllFollowed) {
  constexpr int count = 300;
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit low{.rlim_cur = 64, .rlim_max = usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &low);
  const Lines names = lines_of(numbered("", count));
  for (const std::string& name : names) {
    append(name + ".log", "first\n");
  }
  start();
  EXPECT_THAT(deliver(), SizeIs(count));
  for (const std::string& name : names) {
    append(name + ".log", "second\n");
    move(name + ".log", name + ".log.1");
    compress(name + ".log.1");
    append(name + ".log", "third\n");
  }
  EXPECT_THAT(deliver_later(), SizeIs(2 * count));
  EXPECT_THAT(column("message"), testing::Contains("second").Times(count));
  EXPECT_THAT(losses, IsEmpty());
  ::setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
}  // namespace sinkd::file
