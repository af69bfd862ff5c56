#include <fmt/core.h>

#include <fstream>
#include <random>
#include <set>

#include "connectors/iceberg/table/head.hpp"
#include "tests/unit/iceberg/lake.hpp"

namespace sinkd::iceberg {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint32_t numbers = 0;
constexpr std::uint32_t words = 1;
constexpr std::uint32_t bag = 2;

/// A source's tables, and the changes that made them.
struct Model {
  std::array<std::multimap<std::string, std::string>, 3> tables;
  std::vector<std::vector<Edit>> commits;

  void change_at_random(std::mt19937& random, std::size_t count) {
    const auto below = [&](std::uint32_t limit) {
      return static_cast<std::uint32_t>(random() % limit);
    };
    for (auto& edits = commits.emplace_back(); edits.size() < count;) {
      Edit edit{.table = below(3), .k = std::to_string(below(12)), .v = std::to_string(below(3))};
      auto& table = tables.at(edit.table);
      const auto old = table.find(edit.k);
      if (below(80) == 0) {
        edit.op = Op::truncate;
        table.clear();
      } else if (old != table.end() && below(3) == 0) {
        edit.op = Op::remove;
        edit.v = table.extract(old).mapped();
      } else if (old != table.end() && edit.table != bag) {
        edit.op = Op::update;
        old->second = edit.v;
      } else {
        table.emplace(edit.k, edit.v);
      }
      edits.push_back(edit);
    }
  }

  [[nodiscard]] Texts rows(std::size_t table) const {
    std::multiset<std::string> texts;
    for (const auto& [k, v] : tables.at(table)) {
      texts.insert(fmt::format("{}={}", k, v));
    }
    return {texts.begin(), texts.end()};
  }
};

class Seeded : public Lake, public testing::WithParamInterface<unsigned> {};

TEST_P(Seeded, TablesEqualTheirSourcesWhicheverRequestsAndAnswersAreLost) {
  std::mt19937 random(GetParam());
  settings.copies_on_write = GetParam() % 2 == 0;
  settings.placement.partition_by = Partitioning(GetParam() / 2 % 2, {.column = "v"});
  Model model;
  for (int count = 0; count < 20; ++count) {
    model.change_at_random(random, 8);
  }
  fate = [&](const auto&) {
    return random() % 10 > 0 ? Fate::answered
                             : std::array{Fate::request_lost, Fate::answer_lost}.at(random() % 2);
  };

  int attempts = 0;
  for (Result<> done = fail(Error()); !done; ++attempts) {
    Writer it = writer();
    for (done = it.open(); done && it.step() < std::ssize(model.commits);) {
      done = it.deliver(model.commits[static_cast<std::size_t>(it.step())], it.step() + 1);
    }
    ASSERT_THAT(outcome(done), testing::AnyOf("fine", "iceberg: lost"));
  }

  EXPECT_GT(attempts, 2);
  for (const std::uint32_t table : {numbers, words, bag}) {
    EXPECT_EQ(rows(table), model.rows(table));
  }
}

INSTANTIATE_TEST_SUITE_P(Lake, Seeded, testing::Range(0U, 4U));

TEST_F(Lake, AWriterThatHasBeenReplacedCommitsNothing) {
  Writer first = writer();
  ASSERT_EQ(outcome(first.open()), "fine");
  ASSERT_EQ(outcome(writer().open()), "fine");

  EXPECT_THAT(outcome(first.deliver({{.k = "1"}}, 1)), HasSubstr("fenced"));
  EXPECT_EQ(outcome(writer().open()), "fine");
  EXPECT_THAT(rows(numbers), ElementsAre());
}

TEST_F(Lake, ADamagedKeyIndexIsMadeAgain) {
  settings.maintenance.reset();
  Writer it = writer();
  ASSERT_EQ(outcome(it.open()), "fine");
  ASSERT_EQ(outcome(it.deliver({{.k = "1"}, {.k = "2"}, {.k = "3"}}, 1)), "fine");
  ASSERT_EQ(outcome(it.deliver({{.op = Op::remove, .k = "1"}}, 2)), "fine");
  int damaged = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder / "cache")) {
    if (entry.is_regular_file()) {
      std::fstream(entry.path()).seekp(-4, std::ios::end).put(1);
      ++damaged;
    }
  }

  ASSERT_EQ(outcome(it.deliver({{.op = Op::remove, .k = "3"}}, 3)), "fine");
  EXPECT_EQ(damaged, 1);
  EXPECT_THAT(rows(numbers), ElementsAre("2="));
}

/// Its writer ended with step 2 committed, and none of its parcels published. In `numbers` and
/// `words` that step changes the key 1 and removes 2; from `bag` it removes one of two equal rows.
TEST_F(Lake, FormatVersion1IsOpenedAndItsLastCommitFinished) {
  fs::copy(checkout / "tests/unit/iceberg/lake-v1", folder / "lake", fs::copy_options::recursive);
  ASSERT_THAT(rows(words), ElementsAre("1=old", "2=old", "3=old"));
  settings.maintenance.reset();

  Writer it = writer();
  ASSERT_EQ(outcome(it.open()), "fine");
  EXPECT_EQ(it.step(), 2);
  EXPECT_THAT(rows(numbers), ElementsAre("1=new", "3=old"));
  EXPECT_THAT(rows(words), ElementsAre("1=new", "3=old"));
  EXPECT_THAT(rows(bag), ElementsAre("1=twice"));
}

TEST_F(Lake, ANewerFormatVersionIsRefused) {
  ASSERT_EQ(outcome(writer().open()), "fine");
  Session session(settings.connection, job);
  Call call(std::chrono::seconds(60));
  const json::object update{{"action", "set-properties"},
                            {"updates", json::object{{"sinkd.format-version", "2"}}}};
  ASSERT_TRUE(session.catalog->commit(session.control_table, {}, json::array{update}, call));

  EXPECT_THAT(outcome(writer().open()), HasSubstr("version 2"));
}

}  // namespace
}  // namespace sinkd::iceberg
