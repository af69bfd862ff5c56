#include "connectors/directory/destination.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "connectors/directory/names.hpp"
#include "tests/unit/directory/steps.hpp"

namespace sinkd::directory {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;
using testing::Pair;
using testing::SizeIs;

using Texts = std::vector<std::string>;

TableRef table_named(std::string name, std::string schema = "public") {
  return std::make_shared<const Table>(Table{.schema = std::move(schema),
                                             .name = std::move(name),
                                             .columns = {{.name = "word"}},
                                             .system = "postgres"});
}

/// Calls a destination as the core does. Its progress is the last word that it delivered.
class Writer {
 public:
  Writer(const Settings& settings, const JobContext& job, Tables tables)
      : destination_(make_destination(settings, job)), tables_(std::move(tables)) {}

  Result<> open() {
    auto found = destination_->open(call_);
    progress = found.value_or(Progress());
    return found ? define() : fail(found.error());
  }
  Result<> start_over() {
    Delta everything;
    for (const auto& [key, value] : progress) {
      everything[key] = std::nullopt;
    }
    const Result<> reset = commit(everything);
    return reset ? define() : reset;
  }
  /// One row for each table, in one commit.
  Result<> deliver(const std::string& word) {
    Batch batch{.tables = tables_};
    batch.cells = {batch.store(word)};
    for (std::uint32_t table = 0; table < tables_.size(); ++table) {
      batch.rows.push_back({.table = table, .after = 0});
    }
    const auto written = destination_->write(batch, call_);
    return written ? commit({{"word", word}}) : fail(written.error());
  }
  Result<> complete() {
    const auto done = destination_->complete(tables_, Stage::finished, progress, call_);
    return done ? Result<>() : fail(done.error());
  }
  Result<> commit(const Delta& delta) {
    apply_delta(progress, delta);
    return destination_->commit(delta, call_);
  }

  Progress progress;

 private:
  Result<> define() {
    const auto learnt = destination_->define(tables_, progress, call_);
    return learnt ? commit(*learnt) : fail(learnt.error());
  }

  Call call_{60s};
  std::unique_ptr<Destination> destination_;
  Tables tables_;
};

class Directory : public testing::Test {
 protected:
  ~Directory() override { fs::remove_all(top); }

  [[nodiscard]] Writer opened() const {
    Writer writer(settings, job, tables);
    const Result<> open = writer.open();
    EXPECT_TRUE(open) << open.error().text();
    return writer;
  }
  [[nodiscard]] Result<Progress> peeked() const {
    Call call(60s);
    return peek(job, call);
  }

  /// Sorted.
  static std::vector<fs::path> files_under(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code missing;
    for (const auto& entry : fs::recursive_directory_iterator(folder, missing)) {
      if (entry.is_regular_file()) {
        files.insert(entry.path());
      }
    }
    return {files.begin(), files.end()};
  }
  /// The rows of a table's files, in the order of their names.
  [[nodiscard]] Texts words(const std::string& table) const {
    Texts all;
    for (const fs::path& path : files_under(settings.root / table)) {
      std::ifstream file(path);
      std::string line;
      EXPECT_TRUE(std::getline(file, line) && line == "word\r") << path;
      while (std::getline(file, line)) {
        all.push_back(line.substr(0, line.size() - 1));
      }
    }
    return all;
  }
  [[nodiscard]] Texts hidden_files() const {
    Texts names;
    for (const fs::path& path : files_under(settings.root / ".sinkd")) {
      names.push_back(path.filename());
    }
    return names;
  }
  void expect_just(const Texts& expected) const {
    EXPECT_EQ(words("a"), expected);
    EXPECT_EQ(words("b"), expected);
    EXPECT_THAT(hidden_files(), Each(testing::StartsWith("commit-")));
  }

  /// Runs the scenario afresh for each step. It returns how many steps it took.
  void at_every_step(const std::function<std::size_t(std::size_t step)>& scenario) {
    std::size_t step = 0;
    for (bool reached = true; reached; ++step) {
      SCOPED_TRACE(fmt::format("step {}", step));
      fs::remove_all(top);
      reached = scenario(step) > step;
    }
    EXPECT_GT(step, 8);
  }

  fs::path top =
      fs::canonical(fs::temp_directory_path()) / fmt::format("sinkd-directory-{}", getpid());
  Settings settings{.root = top / "out", .encoding = {.format = formats::FileFormat::csv}};
  JobContext job{.name = "job", .progress_key = "sinkd-job", .destination_place = settings.root};
  Tables tables{table_named("a"), table_named("b")};
};

TEST_F(Directory, AfterAFailureAtAnyStepTheFilesAgreeWithTheProgress) {
  at_every_step([&](std::size_t step) {
    std::size_t steps = 0;
    {
      const Steps broken(step, [] { return EIO; });
      Writer writer(settings, job, tables);
      std::ignore = writer.open() && writer.deliver("one") && writer.deliver("two");
      steps = broken.seen.size();
    }
    const Texts visible = words("a");
    const std::string last = opened().progress["word"];
    const Texts all{"", "one", "two"};
    expect_just({all.begin() + 1, std::ranges::find(all, last) + 1});
    EXPECT_THAT(visible, IsSubsetOf(words("a")));
    return steps;
  });
}

TEST_F(Directory, AWriterFrozenAtAnyStepHoldsNobodyUpAndPublishesNothingMore) {
  at_every_step([&](std::size_t step) {
    Writer first = opened();
    std::optional<Writer> second;
    Texts expected{"one"};
    const Steps frozen(step, [&] {
      second = opened();
      if (!second->progress.contains("word")) {
        expected = {"instead"};
        EXPECT_TRUE(second->deliver("instead"));
      }
      return 0;
    });
    std::ignore = first.deliver("one");
    const std::size_t steps = frozen.seen.size();
    if (second) {
      EXPECT_THAT(first.deliver("late").error().cause, HasSubstr("fenced by another writer"));
      EXPECT_EQ(peeked(), second->progress);
    }
    expect_just(expected);
    return steps;
  });
}

TEST_F(Directory, EachStepIsDurableBeforeTheNextReliesOnIt) {
  tables.pop_back();
  Writer writer = opened();
  const Steps steps;
  ASSERT_TRUE(writer.deliver("one"));
  EXPECT_THAT(
      steps.seen,
      ElementsAre(ContainsRegex("write .*/staged-"), ContainsRegex("fsync .*/staged-"),
                  ContainsRegex("write .*/draft-"), ContainsRegex("fsync .*/draft-"),
                  ContainsRegex("fsync .*/writer-[^/]*$"), ContainsRegex("rename .*/commit-"),
                  ContainsRegex("fsync .*/writer-[^/]*$"), ContainsRegex("rename .*/a/.*csv$"),
                  ContainsRegex("fsync .*/out$"), ContainsRegex("fsync .*/out/a$")));
}

TEST_F(Directory, FilesThatAConsumerTookDoNotComeBack) {
  ASSERT_TRUE(opened().deliver("one"));
  fs::remove_all(settings.root / "a");
  ASSERT_TRUE(opened().deliver("two"));
  EXPECT_THAT(words("a"), ElementsAre("two"));
  EXPECT_THAT(words("b"), ElementsAre("one", "two"));
}

TEST_F(Directory, AFullDiskIsNamedAndLeavesNothingBehind) {
  {
    Writer writer = opened();
    const Steps full(2, [] { return ENOSPC; });
    const Error error = writer.deliver("one").error();
    EXPECT_THAT(error.cause, AllOf(HasSubstr("No space left"), HasSubstr(settings.root.native())));
    EXPECT_EQ(error.recovery, Recovery::retry);
  }
  expect_just({});
}

TEST_F(Directory, ACommitWritesItsChangesAndNotTheWholeProgress) {
  Writer writer = opened();
  Delta many;
  for (int entry = 0; entry < 10'000; ++entry) {
    many[fmt::format("file/{}", entry)] = "some offset and fingerprint";
  }
  ASSERT_TRUE(writer.commit(many));
  int large = 0;
  for (int commit = 0; commit < 150; ++commit) {
    ASSERT_TRUE(writer.commit({{fmt::format("file/{}", commit), std::nullopt}}));
    large += fs::file_size(files_under(settings.root).back()) > 1000 ? 1 : 0;
  }
  EXPECT_EQ(large, 1);
  EXPECT_THAT(hidden_files(), SizeIs(testing::Lt(100)));
  EXPECT_EQ(peeked(), writer.progress);
}

TEST_F(Directory, TheFirstFormatStillOpensAndRollsForward) {
  fs::create_directories(settings.root);
  fs::copy("tests/unit/directory/progress-v1", settings.root / ".sinkd",
           fs::copy_options::recursive);
  EXPECT_THAT(opened().progress,
              testing::IsSupersetOf({Pair("source/é", "a \"b\""), Pair("word", "two")}));
  EXPECT_FALSE(peeked()->contains("gone"));
  ASSERT_TRUE(opened().deliver("three"));
  EXPECT_THAT(words("a"), ElementsAre("two", "three"));
}

TEST_F(Directory, ANewerOrDamagedRecordIsRefused) {
  ASSERT_TRUE(opened().deliver("one"));
  const fs::path record = files_under(settings.root / ".sinkd").back();
  for (const auto& [text, why] : {std::pair{R"({"version":2})", "format version 2"},
                                  {R"({"version":1,"who)", "damaged"},
                                  {R"({"version":1,"whole":false,"entries":{}})", "damaged"}}) {
    std::ofstream(record) << text;
    EXPECT_THAT(peeked().error().cause, HasSubstr(why));
    EXPECT_EQ(peeked().error().recovery, Recovery::needs_operator);
  }
}

TEST_F(Directory, APeekMakesNothingAndAReleaseLeavesOnlyTheData) {
  EXPECT_THAT(peeked().value(), IsEmpty());
  EXPECT_FALSE(fs::exists(top));
  Writer writer = opened();
  ASSERT_TRUE(writer.deliver("one"));
  Call call(60s);
  ASSERT_TRUE(release(job, call) && release(job, call));
  EXPECT_FALSE(fs::exists(settings.root / ".sinkd"));
  EXPECT_THAT(writer.deliver("two").error().cause, HasSubstr("is gone"));
  expect_just({"one"});
}

TEST_F(Directory, AReplacementThatFailsAtAnyStepEndsWithTheOldFilesOrTheNew) {
  settings.replaces = true;
  at_every_step([&](std::size_t step) {
    EXPECT_TRUE(opened().deliver("old"));
    Writer writer = opened();
    EXPECT_TRUE(writer.start_over() && writer.deliver("one") && writer.deliver("two"));
    EXPECT_THAT(words("a"), ElementsAre("old"));
    std::size_t steps = 0;
    {
      const Steps broken(step, [] { return EIO; });
      std::ignore = writer.complete();
      steps = broken.seen.size();
    }
    EXPECT_THAT(words("a"), testing::AnyOf(testing::Contains("old"), ElementsAre("one", "two")));
    EXPECT_TRUE(opened().complete());
    expect_just({"one", "two"});
    return steps;
  });
}

TEST_F(Directory, AReplacementThatBeginsAgainGivesUpWhatItHeld) {
  settings.replaces = true;
  Writer writer = opened();
  ASSERT_TRUE(writer.deliver("old") && writer.start_over() && writer.deliver("failed"));
  ASSERT_TRUE(writer.start_over() && writer.deliver("new") && writer.complete());
  expect_just({"new"});
}

TEST_F(Directory, NoTableNameLeadsOutsideOrHides) {
  settings.branch = "{schema}/{table}";
  tables = {table_named("..", ".."),
            table_named("../../x"),
            table_named("/etc"),
            table_named(".sinkd", ".sinkd"),
            table_named("a\n\xff{date}"),
            table_named(std::string(300, 'x') + '1'),
            table_named(std::string(300, 'x') + '2')};
  ASSERT_TRUE(opened().deliver("one"));
  Texts published;
  for (const fs::path& path : files_under(top)) {
    if (path.extension() == ".csv") {
      published.push_back(path.lexically_relative(settings.root));
    }
  }
  EXPECT_THAT(published,
              AllOf(SizeIs(tables.size()), Each(ContainsRegex("^([^./][^/]*/){3}[^/]*$"))));
}

TEST_F(Directory, TwoTablesDoNotShareAFolder) {
  tables = {table_named("orders", "eu"), table_named("orders", "us")};
  EXPECT_THAT(Writer(settings, job, tables).open().error().cause,
              HasSubstr("'eu.orders' and 'us.orders' would share"));
  settings.overrides = {
      {.tables = config::TablePattern::filter("us.*"), .name = "{schema}_{table}"}};
  ASSERT_TRUE(opened().deliver("one"));
  EXPECT_THAT(words("us_orders"), ElementsAre("one"));
  settings.overrides.front().name = "other";
  EXPECT_THAT(Writer(settings, job, tables).open().error().cause, HasSubstr("was edited"));
}

TEST(FileNames, AJobKnowsItsOwnFromThoseOfOthers) {
  const JobContext job{.progress_key = "sinkd-web.one"};
  const Stamp stamp{1'789'161'914'616'001us};
  EXPECT_EQ(file_name(job, stamp, "csv"), "20260911T212514616001Z-sinkd-web.one.csv");
  EXPECT_TRUE(is_file_of(job, file_name(job, stamp, "parquet")));
  for (const char* other : {"sinkd-web.two", "sinkd-web", "sinkd-x-sinkd-web.one"}) {
    EXPECT_FALSE(is_file_of(job, file_name({.progress_key = other}, stamp, "csv")));
  }
  EXPECT_FALSE(is_file_of(job, "2026"));
}

}  // namespace
}  // namespace sinkd::directory
