#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::chrono_literals;

using SinkOfTables = SupervisedSink;

TEST_F(SinkOfTables, WhatASourceAnnouncesIsCommittedBeforeItIsOpenedAgain) {
  systems.announces = true;
  systems.faults.emplace("commit", Fault::fail);
  start();
  EXPECT_EQ(systems.slots_made, 0);

  loop.advance(2s);
  EXPECT_EQ(systems.slots_made, 1);
  EXPECT_EQ(status(), "running");
}

TEST_F(SinkOfTables, ANewShapeIsDefinedOnceAndOnlyAfterTheOldOnesRowsAreCommitted) {
  start();
  append({"a"});
  append({"b"});
  systems.column = "renamed";
  append({"c"});
  append({"d"});
  loop.advance(2s);

  EXPECT_THAT(systems.definitions, ElementsAre("message after 0", "renamed after 2"));
  EXPECT_THAT(systems.records, ElementsAre("a", "b", "c", "d"));
}

TEST_F(SinkOfTables, ResettingOneTableForgetsItAloneAndNeedsItsName) {
  start();
  append({"a"});
  const auto reset = [this](const std::string& table) {
    return command([&](Sink::Done done) { sink().reset({.table = table}, std::move(done)); });
  };

  EXPECT_THAT(reset("linse").error().cause, HasSubstr("no progress for a table 'linse'"));
  EXPECT_THAT(history(), testing::Not(testing::Contains("stalled")));
  EXPECT_EQ(systems.topics_made, 1);

  EXPECT_TRUE(reset("lines"));
  EXPECT_EQ(systems.topics_made, 2);
  EXPECT_THAT(systems.records, ElementsAre("a"));
}

}  // namespace
}  // namespace sinkd
