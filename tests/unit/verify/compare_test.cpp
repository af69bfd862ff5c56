#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/unit/verify/world.hpp"

namespace sinkd::verify {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;
using Act = Held::Act;

/// Random changes, and the log that a faultless job makes of them.
std::map<std::string, World::Values> write_history(World& world, std::mt19937& random) {
  std::map<std::string, World::Values> table;
  for (int step = 0; step < 200; ++step) {
    const std::string id = std::to_string(random() % 40);
    const std::string value = std::to_string(step);
    if (random() % 150 == 0) {
      table.clear();
      world.records.push_back({.act = Act::truncate});
    } else if (!table.contains(id)) {
      world.records.push_back({.values = table[id] = {id, value, value}});
    } else if (random() % 4 == 0) {
      world.records.push_back({.act = Act::remove, .values = table.extract(id).mapped()});
    } else {
      table[id][1] = value;
      world.records.push_back({.act = Act::put, .values = {id, value, "?"}});
    }
  }
  for (const auto& [id, row] : table) {
    world.rows.push_back(row);
  }
  return table;
}

TEST(Compare, FindsExactlyWhatWasTamperedWithInARandomHistory) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    World world;
    const auto table = write_history(world, random);
    ASSERT_EQ(world.uncompared(), 0);

    std::vector<std::string> tampered;
    for (int number = 0; number < 40; number += 1 + static_cast<int>(random() % 9)) {
      const std::string id = std::to_string(number);
      const auto forge = [&](Kind kind, Act act, const World::Values& values) {
        world.records.push_back({.act = act, .values = values});
        tampered.push_back(fmt::format("{} (id)=({})", name_of(kind), id));
      };
      if (!table.contains(id)) {
        forge(Kind::surplus, Act::add, {id, "", ""});
      } else if (random() % 3 == 0) {
        forge(Kind::missing, Act::remove, table.at(id));
      } else if (random() % 2 == 0) {
        forge(Kind::repeated, Act::add, table.at(id));
      } else {
        forge(Kind::different, Act::put, {id, "?", "forged"});
      }
    }
    ASSERT_THAT(world.differences(), UnorderedElementsAreArray(tampered));
  }
}

TEST(Compare, RowsWithNoKeyAreCounted) {
  World world{.rows = {{"1", "a", "b"}, {"1", "a", "b"}, {"2", "a", "b"}}};
  world.holding.key.clear();
  world.records.assign(3, {.values = {"2", "a", "b"}});
  world.records.push_back({.values = {"2", "ab", ""}});

  EXPECT_THAT(world.differences(),
              ElementsAre("missing (1, a, b) x2", "repeated (2, a, b) x2", "surplus (2, ab, )"));
}

TEST(Compare, AChangeThatIsOnItsWayIsNoDifference) {
  World world{.rows = {{"1", "old", ""}}, .records = {{.values = {"1", "old", ""}}}};
  world.on_snapshot = [&] { world.rows = {{"1", "new", ""}}; };
  world.on_catch_up = [&] { world.records = {{.values = world.rows.front()}}; };

  EXPECT_EQ(world.uncompared(), 0);
}

TEST(Compare, ARowThatNeverHoldsStillIsLeftOutButNotItsOtherColumns) {
  World world{.rows = {{"1", "0", "b"}}};
  std::string kept = "b";
  world.on_catch_up = [&] {
    world.rows.front()[1] = std::to_string(++world.commits);
    world.records = {{.values = {"1", world.rows.front()[1], kept}}};
  };
  world.on_snapshot = [&] { world.rows.front()[1] += "'"; };
  EXPECT_EQ(world.uncompared(), 1);

  kept = "tampered";
  Report report = world.compared();
  ASSERT_EQ(report.differences(), 1);
  EXPECT_THAT(report.tables["t"].differences.front().columns, ElementsAre("b"));
}

TEST(Compare, RowsThatFlipBetweenTwoValuesRaiseNoAlarm) {
  std::mt19937 random(1);
  World world;
  const auto flip = [&] {
    world.rows.clear();
    for (int id = 0; id < 300; ++id) {
      world.rows.push_back({std::to_string(id), random() % 2 == 0 ? "on" : "off", ""});
    }
  };
  world.on_snapshot = flip;
  world.on_catch_up = [&] {
    flip();
    ++world.commits;
    world.records.clear();
    for (const World::Values& row : world.rows) {
      world.records.push_back({.values = row});
    }
  };

  EXPECT_THAT(world.differences(), IsEmpty());
}

TEST(Compare, ARowThatTheJobNoLongerUpdatesIsCaughtThoughItKeepsChanging) {
  World world{.records = {{.values = {"1", "stale", ""}}}};
  world.on_snapshot = [&] { world.rows = {{"1", std::to_string(++world.commits), ""}}; };

  EXPECT_THAT(world.differences(), ElementsAre("different (id)=(1)"));
}

TEST(Compare, OnlyTheRowsThatWereRejectedAreExcused) {
  World world{.rows = {{"1", "", ""}, {"2", "", ""}}};
  world.rejections.named.emplace("t", "(id)=(1)");

  EXPECT_THAT(world.differences(), ElementsAre("missing (id)=(2)"));
}

/// Its destination has these lines as text, with no offsets.
World log_of(std::vector<World::File> files, const std::vector<std::string>& delivered) {
  World world{.files = std::move(files), .holding = {.fields = {"message", "path"}, .key = {1}}};
  for (const std::string& line : delivered) {
    world.records.push_back({.values = {line, "log"}});
  }
  return world;
}

TEST(CompareLines, TheLinesOfADeletedFileAreLeftOutThoughSomeAreLikeOthers) {
  const World::File rotated{.lines = {"ok", "b"}, .standing = {.is_live = false}};
  const World::File live{.lines = {"d", "ok"}};
  const std::vector<std::string> all{"ok", "a", "ok", "b", "c", "d", "ok"};
  EXPECT_EQ(log_of({rotated, live}, all).uncompared(), 3);

  World forged = log_of({rotated, live}, all);
  forged.records.push_back({.values = {"e", "log"}});
  EXPECT_THAT(forged.differences(), ElementsAre("surplus log: e"));
}

TEST(CompareLines, ARepeatOfTheFirstLineIsNotTakenForADeletedFile) {
  EXPECT_THAT(log_of({{.lines = {"a", "b"}}}, {"a", "b", "a"}).differences(),
              ElementsAre("repeated log0 at offset 0"));
}

TEST(CompareLines, ALineThatIsNotCommittedMayBeThereOrNot) {
  const World::File file{.lines = {"a", "ok", "ok", "ok"}, .standing = {.committed = 2}};
  EXPECT_EQ(log_of({file}, {"a", "ok"}).uncompared(), 2);
  EXPECT_EQ(log_of({file}, {"a", "ok", "ok"}).uncompared(), 1);
  EXPECT_THAT(log_of({file}, {"a"}).differences(), ElementsAre("missing log0 at offset 1"));
}

TEST(CompareLines, WithNoSnapshotOnlyTheStartOfALogMayBeMissing) {
  World world = log_of({{.lines = {"a", "b", "c", "d"}}}, {"b", "d"});
  world.start = Start::present;

  EXPECT_THAT(world.differences(), ElementsAre("missing log0 at offset 2"));
}

}  // namespace
}  // namespace sinkd::verify
