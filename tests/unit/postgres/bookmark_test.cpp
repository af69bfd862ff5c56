#include "connectors/postgres/bookmark.hpp"

#include <gmock/gmock.h>

#include "tests/unit/postgres/fixture.hpp"

namespace sinkd::postgres {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Progress fixture() {
  return read_progress("progress-v1.txt");
}

TEST(Bookmark, FormatVersion1Opens) {
  const Bookmark bookmark = Bookmark::parse(fixture()).value();

  EXPECT_EQ(bookmark.position, (Position{.lsn = 0x16'B374'D848, .changes = 12}));
  EXPECT_EQ(bookmark.server, (ServerIdentity{"7301234567890123456", 2, 16384}));
  EXPECT_EQ(bookmark.own_slot, "sinkd_shop");
  EXPECT_EQ(bookmark.table_resets.at(table_prefix("public.a/b")), Start::present);
  const TableRecord& orders = bookmark.tables.at("public.orders");
  EXPECT_THAT(orders.key, ElementsAre("region", "id"));
  EXPECT_EQ(orders.cursor, (Cursor{.stage = Cursor::Stage::partial,
                                   .rows = 1000,
                                   .order = "0123456789abcdef",
                                   .last = {"é\tu", "42"}}));
  EXPECT_EQ(bookmark.tables.at("public.events").leaves.at(16401), 16402U);
}

TEST(Bookmark, IsWrittenAsItWasRead) {
  const Bookmark bookmark = Bookmark::parse(fixture()).value();
  Delta delta = Bookmark::mark({.start = Start::present, .table = "public.a/b"}, fixture());
  bookmark.write(delta);
  for (const auto& [name, record] : bookmark.tables) {
    record.write(delta);
  }
  Progress written;
  apply_delta(written, delta);

  EXPECT_EQ(written, fixture());
  EXPECT_EQ(Bookmark::lsn_in(delta), bookmark.position->lsn);
}

TEST(Bookmark, ACursorAtAnEmptyKeyKeepsIt) {
  const TableRecord record{
      .schema = "s", .name = "t", .cursor = {.stage = Cursor::Stage::partial, .last = {""}}};
  Delta delta;
  record.write(delta);
  Progress progress;
  apply_delta(progress, delta);

  EXPECT_EQ(Bookmark::parse(progress).value().tables.at("s.t"), record);
}

TEST(Bookmark, WhatTheJobHadMadeIsRememberedThroughResets) {
  Progress progress = fixture();
  for (int reset = 0; reset < 2; ++reset) {
    const Delta mark = Bookmark::mark({}, progress);
    progress.clear();
    apply_delta(progress, mark);
  }

  const Bookmark bookmark = Bookmark::parse(progress).value();
  EXPECT_EQ(bookmark.former.slot, "sinkd_shop");
  EXPECT_EQ(bookmark.former.server.database, 16384U);
  EXPECT_FALSE(bookmark.position);
}

TEST(Bookmark, ANewerFormatIsRefused) {
  Progress progress = fixture();
  progress["version"] = "2";
  EXPECT_THAT(Bookmark::parse(progress).error().cause, HasSubstr("format version 2"));
}

TEST(Bookmark, ADamagedEntryIsNamedAndNotGuessedAt) {
  for (const auto& [key, value] : Progress{{"position", "16/B374D848"},
                                           {"server", "1\tx\t3\t4"},
                                           {"table/public.orders/cursor", "halfway\t3"},
                                           {"table/public.orders/columns", "id\t20"}}) {
    Progress progress = fixture();
    progress[key] = value;
    EXPECT_THAT(Bookmark::parse(progress).error().cause, HasSubstr(key));
  }
}

}  // namespace
}  // namespace sinkd::postgres
