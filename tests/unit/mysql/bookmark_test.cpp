#include "connectors/mysql/source/bookmark.hpp"

#include <gmock/gmock.h>

#include <fstream>

namespace sinkd::mysql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A key, a tab and its value on each line.
Progress version_1() {
  std::ifstream file("tests/unit/mysql/progress-v1.txt");
  Progress progress;
  for (std::string key; std::getline(file, key, '\t');) {
    std::getline(file, progress[key]);
  }
  return progress;
}

TEST(MysqlBookmark, Version1OpensWhole) {
  const Bookmark bookmark = Bookmark::parse(version_1()).value();
  EXPECT_EQ(bookmark.position.place, (Place{.file = "binlog.000002", .offset = 1234}));
  const TableRecord& orders = bookmark.tables.at({.schema = "shop", .name = "orders"});
  EXPECT_THAT(orders.cursor.last, ElementsAre("42"));

  Delta delta;
  bookmark.write_head(delta);
  Bookmark::write_position(bookmark.position, bookmark.passage, delta);
  orders.write(delta);
  Progress again;
  apply_delta(again, delta);
  EXPECT_EQ(again, version_1());
}

TEST(MysqlBookmark, ANewerVersionOrADamagedEntryIsRefused) {
  for (const auto& [key, cause] :
       {std::pair("version", "format version 2"), {"position", "damaged"}}) {
    Progress progress = version_1();
    progress[key] = "2";
    EXPECT_THAT(Bookmark::parse(progress).error().cause, HasSubstr(cause));
  }
}

TEST(MysqlBookmark, DamagedGtidsAreNotTakenForOthers) {
  Progress progress = version_1();
  std::string& position = progress.at("position");
  position.replace(position.find("0-1-7"), 5, "0-1-x");
  EXPECT_THAT(Bookmark::parse(progress).error().cause, HasSubstr("damaged"));
}

}  // namespace
}  // namespace sinkd::mysql
