#include <gmock/gmock.h>

#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

class Lines : public testing::Test {
 protected:
  void add(std::initializer_list<Cell> cells, bool document = false) {
    batch.rows.push_back(
        {.after = static_cast<std::uint32_t>(batch.cells.size()), .document = document});
    batch.cells.insert(batch.cells.end(), cells);
  }
  void add_line(std::string_view line) {
    add({Cell::absent(), batch.store(line), Cell::absent(), Cell::absent()});
  }
  void add_document(std::string_view object, Cell field) {
    add({batch.store("7"), batch.store(object), Cell::absent(), field}, true);
  }

  std::vector<std::string> encode(Encoder& encoder, std::size_t enough_bytes = no_limit) {
    records.clear();
    encoder.encode(batch, batch.rows, enough_bytes, records);
    std::vector<std::string> texts(records.list.size());
    for (std::size_t index = 0; index < texts.size(); ++index) {
      texts[index] = records.bytes[records.list[index].value];
    }
    return texts;
  }

  Table table{.name = "lines",
              .columns = {{.name = "offset", .type = Type::int64, .role = Role::provenance},
                          {.name = "message", .role = Role::body},
                          {.name = "partial", .type = Type::boolean},
                          {.name = "a\"b", .type = Type::timestamp, .precision = 3}}};
  std::unique_ptr<Encoder> json = make_encoder({.format = Format::json}, table, {}).value();
  std::unique_ptr<Encoder> text = make_encoder({.format = Format::text}, table, {}).value();
  Batch batch{.origins = {Origin{}}};
  Records records;
};

TEST_F(Lines, JsonHasTheColumnsInOrderEachInItsOwnType) {
  add({batch.store("-7"), batch.store("say \"hi\""), batch.store("t"),
       batch.store("2026-09-11 21:25:14.616+00")});
  EXPECT_THAT(encode(*json), ElementsAre(R"({"offset":-7,"message":"say \"hi\"","partial":true,)"
                                         R"("a\"b":"2026-09-11T21:25:14.616Z"})"));
}

TEST_F(Lines, JsonWritesNullsAndLeavesOutWhatIsAbsent) {
  add({Cell::absent(), batch.store("{"), Cell::null(), Cell::absent()});
  add({Cell::absent(), Cell::absent(), Cell::absent(), Cell::absent()});
  EXPECT_THAT(encode(*json), ElementsAre(R"({"message":"{","partial":null})", "{}"));
}

TEST_F(Lines, ADocumentGainsTheValueColumnsOnly) {
  const Cell field = batch.store("infinity");
  add_document(R"({"n":{} })", field);
  add_document("{ }", field);
  EXPECT_THAT(encode(*json),
              ElementsAre(R"({"n":{},"a\"b":"infinity"})", R"({"a\"b":"infinity"})"));
}

TEST_F(Lines, ADocumentThatGainsNothingIsSentAsItIs) {
  add_document(R"({ "n": 1.50 })", Cell::absent());
  EXPECT_THAT(encode(*json), ElementsAre(R"({ "n": 1.50 })"));
}

TEST_F(Lines, ASharedCellIsRightInEveryRowWhileTheBufferGrows) {
  const Cell shared = batch.store("tab\there");
  for (int row = 0; row < 1000; ++row) {
    add({Cell::absent(), shared, Cell::absent(), Cell::absent()});
  }
  EXPECT_THAT(encode(*json), Each(R"({"message":"tab\there"})"));
  EXPECT_EQ(records.list.size(), 1000);
}

TEST_F(Lines, TheSameRangeInTheNextBatchIsRenderedAfresh) {
  add_line("one");
  encode(*json);
  batch = {.origins = {Origin{}}};
  add_line("two");
  EXPECT_THAT(encode(*json), ElementsAre(R"({"message":"two"})"));
}

TEST_F(Lines, TextIsTheBodyUnchanged) {
  add_line("\xFF\"\t");
  add_document(R"({"n":1})", batch.store("x"));
  EXPECT_THAT(encode(*text), ElementsAre("\xFF\"\t", R"({"n":1})"));
}

TEST_F(Lines, AnEmptyLineIsAnEmptyRecordAndNotANull) {
  add_line("");
  EXPECT_THAT(encode(*text), ElementsAre(""));
  EXPECT_NE(records.bytes[records.list[0].value].data(), nullptr);
}

TEST_F(Lines, ItStopsAfterTheRowThatMakesEnough) {
  for (const char* line : {"1234", "5678", "9012"}) {
    add_line(line);
  }
  EXPECT_THAT(encode(*text, 5), ElementsAre("1234", "5678"));
  EXPECT_THAT(encode(*json, 5), ElementsAre(R"({"message":"1234"})"));
}

TEST_F(Lines, EachHasTheKeyOfItsOrigin) {
  batch.origins = {{.key = "one"}, {.key = "two"}};
  for (const std::uint32_t origin : {0, 0, 1, 0}) {
    add_line("x");
    batch.rows.back().origin = origin;
  }
  encode(*text);
  std::string keys;
  for (const Record& record : records.list) {
    keys += records.bytes[record.key];
  }
  EXPECT_EQ(keys, "oneonetwoone");
}

}  // namespace
}  // namespace sinkd::formats
