#include "connectors/formats/encoder.hpp"

#include <gmock/gmock.h>

#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

namespace sinkd::formats {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

class Encoding : public testing::Test {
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
    std::vector<std::string> texts(records.size());
    for (std::size_t index = 0; index < texts.size(); ++index) {
      texts[index] = records[index];
    }
    return texts;
  }

  Table table{.name = "lines",
              .columns = {{.name = "offset", .type = Type::int64, .role = Role::provenance},
                          {.name = "message", .role = Role::body},
                          {.name = "partial", .type = Type::boolean},
                          {.name = "a\"b", .type = Type::timestamp}}};
  std::unique_ptr<Encoder> json = make_encoder(Format::json, table).value();
  std::unique_ptr<Encoder> text = make_encoder(Format::text, table).value();
  Batch batch;
  Records records;
};

TEST_F(Encoding, JsonHasTheColumnsInOrderEachInItsOwnType) {
  add({batch.store("-7"), batch.store("say \"hi\""), batch.store("true"),
       batch.store("2026-09-11T21:25:14.616Z")});
  EXPECT_THAT(encode(*json), ElementsAre(R"({"offset":-7,"message":"say \"hi\"","partial":true,)"
                                         R"("a\"b":"2026-09-11T21:25:14.616Z"})"));
}

TEST_F(Encoding, JsonWritesNullsAndLeavesOutWhatIsAbsent) {
  add({Cell::absent(), batch.store("{"), Cell::null(), Cell::absent()});
  add({Cell::absent(), Cell::absent(), Cell::absent(), Cell::absent()});
  EXPECT_THAT(encode(*json), ElementsAre(R"({"message":"{","partial":null})", "{}"));
}

TEST_F(Encoding, ADocumentGainsTheValueColumnsOnly) {
  const Cell field = batch.store("x");
  add_document(R"({"n":{} })", field);
  add_document("{ }", field);
  EXPECT_THAT(encode(*json), ElementsAre(R"({"n":{},"a\"b":"x"})", R"({"a\"b":"x"})"));
}

TEST_F(Encoding, ADocumentThatGainsNothingIsSentAsItIs) {
  add_document(R"({ "n": 1.50 })", Cell::absent());
  EXPECT_THAT(encode(*json), ElementsAre(R"({ "n": 1.50 })"));
}

TEST_F(Encoding, ASharedCellIsRightInEveryRowWhileTheBufferGrows) {
  const Cell shared = batch.store("tab\there");
  for (int row = 0; row < 1000; ++row) {
    add({Cell::absent(), shared, Cell::absent(), Cell::absent()});
  }
  EXPECT_THAT(encode(*json), Each(R"({"message":"tab\there"})"));
  EXPECT_EQ(records.size(), 1000);
}

TEST_F(Encoding, TheSameRangeInTheNextBatchIsRenderedAfresh) {
  add_line("one");
  encode(*json);
  batch.clear();
  add_line("two");
  EXPECT_THAT(encode(*json), ElementsAre(R"({"message":"two"})"));
}

TEST_F(Encoding, TextIsTheBodyUnchanged) {
  add_line("\xFF\"\t");
  add_document(R"({"n":1})", batch.store("x"));
  EXPECT_THAT(encode(*text), ElementsAre("\xFF\"\t", R"({"n":1})"));
}

TEST_F(Encoding, AnEmptyLineIsAnEmptyRecordAndNotANull) {
  add_line("");
  EXPECT_THAT(encode(*text), ElementsAre(""));
  EXPECT_NE(records[0].data(), nullptr);
}

TEST_F(Encoding, ItStopsAfterTheRowThatMakesEnough) {
  for (const char* line : {"1234", "5678", "9012"}) {
    add_line(line);
  }
  EXPECT_THAT(encode(*text, 5), ElementsAre("1234", "5678"));
  EXPECT_THAT(encode(*json, 5), ElementsAre(R"({"message":"1234"})"));
}

TEST_F(Encoding, TextIsRefusedForATableWithNoBody) {
  table.columns[1].role = Role::value;
  const auto encoder = make_encoder(Format::text, table);
  ASSERT_FALSE(encoder);
  EXPECT_THAT(encoder.error().cause, testing::HasSubstr("format: text"));
}

}  // namespace
}  // namespace sinkd::formats
