#include "connectors/mysql/binlog/gtid.hpp"

#include <gtest/gtest.h>

namespace sinkd::mysql {
namespace {

const std::string some_uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

TEST(Gtids, RunsAreJoinedWhenTheGapBetweenThemIsFilled) {
  GtidSet set = GtidSet::parse(some_uuid + ":1-3:5:night:7,\n");
  set.add({.source = some_uuid, .number = 4});
  set.add({.source = some_uuid, .number = 2});

  EXPECT_EQ(set.text(), fmt::format("{0}:1-5,{0}:night:7-7", some_uuid));
  EXPECT_TRUE(set.is_within(GtidSet::parse(some_uuid + ":1-9:night:1-7")));
  EXPECT_FALSE(set.is_within(GtidSet::parse(some_uuid + ":1-3:5-9:night:1-7")));
}

TEST(Gtids, MariadbKeepsTheLastOfEachDomain) {
  GtidSet set = GtidSet::parse("0-1-5,10-1-2");
  set.add({.source = "0-2", .number = 6, .is_mariadb = true});

  EXPECT_EQ(set.text(), "0-2-6,10-1-2");
  EXPECT_TRUE(set.is_within(GtidSet::parse("0-2-6,0-3-9,10-1-2")));
  EXPECT_FALSE(set.is_within(GtidSet::parse("0-3-9,10-1-2")));
}

}  // namespace
}  // namespace sinkd::mysql
