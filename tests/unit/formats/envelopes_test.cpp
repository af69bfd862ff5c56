#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json.hpp>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

using Texts = std::initializer_list<std::string_view>;
constexpr std::string_view null = "<null>";
constexpr std::string_view absent = "<absent>";

class Envelopes : public testing::Test {
 protected:
  Row& add(Op op, Texts before, Texts after) {
    return batch.rows.emplace_back(Row{.before = store(before), .after = store(after), .op = op});
  }

  /// Each record as `KEY VALUE`, and then any header.
  std::vector<std::string> encode() {
    batch.tables = {std::make_shared<const Table>(table)};
    records.clear();
    make_encoder(options, table, {})
        .value()
        ->encode(batch, batch.rows, std::numeric_limits<std::size_t>::max(), records);
    const auto text = [&](Range range) { return range ? records.bytes[range] : null; };
    std::vector<std::string> texts;
    texts.reserve(records.list.size());
    for (const Record& record : records.list) {
      texts.push_back(fmt::format("{} {}{}{}", text(record.key), text(record.value),
                                  record.header_name, records.bytes[record.header]));
    }
    return texts;
  }

  /// One member of each envelope, by its JSON pointer.
  std::vector<std::string> each(std::string_view pointer) {
    std::vector<std::string> members = encode();
    for (std::size_t index = 0; index < members.size(); ++index) {
      const auto value = boost::json::parse(records.bytes[records.list[index].value]);
      members[index] = boost::json::serialize(value.at_pointer(pointer));
    }
    return members;
  }

  [[nodiscard]] std::vector<std::string> refusals() const {
    std::vector<std::string> texts;
    texts.reserve(records.refusals.size());
    for (const Refusal& refusal : records.refusals) {
      texts.push_back(fmt::format("{}: {}", refusal.row, refusal.reason));
    }
    return texts;
  }

  [[nodiscard]] Error unfitness() const { return make_encoder(options, table, {}).error(); }

  Table table{.schema = "public",
              .name = "orders",
              .columns = {{.name = "id", .type = Type::int32, .nullable = false},
                          {.name = "note", .nullable = false}},
              .key = {0},
              .system = "postgres",
              .database = "shop"};
  Options options{.envelope = Envelope::debezium, .name = "app"};
  Batch batch{.origins = {Origin{}}};
  Records records;

 private:
  std::uint32_t store(Texts texts) {
    const auto first = static_cast<std::uint32_t>(batch.cells.size());
    for (const std::string_view text : texts) {
      const Cell none = text == null ? Cell::null() : Cell::absent();
      batch.cells.push_back(text == null || text == absent ? none : batch.store(text));
    }
    return texts.size() == 0 ? Row::no_cells : first;
  }
};

TEST_F(Envelopes, DebeziumsSourceSaysWhereAChangeCameFrom) {
  batch.origins[0].transaction = {
      .id = 811, .unix_microseconds = 1'767'225'600'123'456, .previous_commit = 2400};
  add(Op::insert, {}, {"7", "a"}).log_position = 2512;
  EXPECT_THAT(
      encode(),
      ElementsAre(StartsWith(
          R"({"id":7} {"before":null,"after":{"id":7,"note":"a"},"source":{"version":"3.7.1.sinkd",)"
          R"("connector":"postgresql","name":"app","ts_ms":1767225600123,"snapshot":"false",)"
          R"("db":"shop","sequence":"[\"2400\",\"2512\"]","ts_us":1767225600123456,)"
          R"("ts_ns":1767225600123456000,"schema":"public","table":"orders","txId":811,"lsn":2512,)"
          R"("xmin":null,"origin":null,"origin_lsn":null},"transaction":null,"op":"c","ts_ms":)")));
}

TEST_F(Envelopes, WhatIsRenderedOnceFollowsEachChangeOfTransactionPositionAndOperation) {
  batch.origins = {{.transaction = {.id = 1, .unix_microseconds = 1000}},
                   {.transaction = {.id = 2, .unix_microseconds = 2000, .previous_commit = 5}}};
  add(Op::insert, {}, {"1", "a"}).log_position = 3;
  add(Op::update, {}, {"1", "b"}).log_position = 4;
  add(Op::update, {}, {"1", "c"}).log_position = 4;
  batch.rows.back().origin = 1;
  EXPECT_THAT(each("/op"), ElementsAre(R"("c")", R"("u")", R"("u")"));
  EXPECT_THAT(each("/source/txId"), ElementsAre("1", "1", "2"));
  EXPECT_THAT(each("/source/ts_ms"), ElementsAre("1", "1", "2"));
  EXPECT_THAT(each("/source/sequence"),
              ElementsAre(R"("[null,\"3\"]")", R"("[null,\"4\"]")", R"("[\"5\",\"4\"]")"));
}

TEST_F(Envelopes, ACopiedRowSaysWhereItStandsInTheSnapshot) {
  using enum Edge;
  for (const Edge edge : {first, none, last_of_table, first_of_table, last}) {
    add(Op::read, {}, {"1", "a"}).edge = edge;
  }
  EXPECT_THAT(each("/source/snapshot"),
              ElementsAre(R"("first")", R"("true")", R"("last_in_data_collection")",
                          R"("first_in_data_collection")", R"("last")"));
}

TEST_F(Envelopes, AKeyChangeIsADeleteATombstoneAndAnInsertThatNameEachOther) {
  add(Op::update, {"1", absent}, {"2", absent});
  EXPECT_THAT(
      encode(),
      ElementsAre(AllOf(StartsWith(R"({"id":1} {"before":{"id":1,"note":""},"after":null)"),
                        HasSubstr(R"("op":"d")"), HasSubstr(R"(__debezium.newkey{"id":2})")),
                  R"({"id":1} <null>__debezium.newkey{"id":2})",
                  AllOf(StartsWith(R"({"id":2} {"before":null,"after":{"id":2,)"
                                   R"("note":"__debezium_unavailable_value"})"),
                        HasSubstr(R"("op":"c")"), HasSubstr(R"(__debezium.oldkey{"id":1})"))));
}

TEST_F(Envelopes, TombstonesCanBeLeftOut) {
  options.tombstones = false;
  add(Op::remove, {"1", absent}, {});
  EXPECT_THAT(each("/op"), ElementsAre(R"("d")"));
}

TEST_F(Envelopes, ARefusedRowLeavesNoneOfItsRecordsAndSpoilsNoOther) {
  table.columns[1].type = Type::date;
  add(Op::update, {"1", absent}, {"2", "never"});
  add(Op::insert, {}, {"3", "1970-01-02"});
  EXPECT_THAT(each("/after"), ElementsAre(R"({"id":3,"note":1})"));
  EXPECT_EQ(records.list.at(0).row, 1);
  EXPECT_THAT(refusals(), ElementsAre(StartsWith("0: column 'note'")));
}

TEST_F(Envelopes, AValueThatIsLeftOutIsNeverSentAsNull) {
  table.columns[1] = {.name = "flags", .type = Type::boolean, .array = true};
  add(Op::update, {}, {"1", absent});
  EXPECT_THAT(encode(), IsEmpty());
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("missing from the change")));
}

TEST_F(Envelopes, ANullThatTheSchemaForbidsIsRefusedOnlyWhereTheSchemaIsSent) {
  add(Op::insert, {}, {"1", null});
  EXPECT_THAT(each("/after/note"), ElementsAre("null"));
  options.schemas = true;
  EXPECT_THAT(encode(), IsEmpty());
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("NULL")));
}

TEST_F(Envelopes, AnUpsertIsTheRowAndADeleteIsATombstone) {
  options.envelope = Envelope::upsert;
  add(Op::update, {"1", "a"}, {"1", "b"});
  add(Op::update, {"1", "b"}, {"2", "b"});
  add(Op::remove, {"2", absent}, {});
  EXPECT_THAT(encode(), ElementsAre(R"({"id":1} {"id":1,"note":"b"})", R"({"id":1} <null>)",
                                    R"({"id":2} {"id":2,"note":"b"})", R"({"id":2} <null>)"));
}

TEST_F(Envelopes, AnUpsertRefusesPartOfARowAndATruncate) {
  options.envelope = Envelope::upsert;
  add(Op::update, {}, {"1", absent});
  add(Op::truncate, {}, {});
  EXPECT_THAT(encode(), IsEmpty());
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("missing"), HasSubstr("TRUNCATE")));
}

TEST_F(Envelopes, UpsertsNeedAKeyAndWholeRows) {
  options.envelope = Envelope::upsert;
  table.whole_rows_statement = "ALTER TABLE orders REPLICA IDENTITY FULL;";
  EXPECT_THAT(unfitness().hints, ElementsAre(HasSubstr(table.whole_rows_statement)));
  table.key.clear();
  EXPECT_THAT(unfitness().cause, HasSubstr("'public.orders' has no key"));
}

TEST_F(Envelopes, AnAppendedChangeSaysWhatItIs) {
  options.envelope = Envelope::append;
  add(Op::read, {}, {"1", "a"});
  add(Op::update, {"1", absent}, {"2", "a"});
  add(Op::truncate, {}, {});
  EXPECT_THAT(encode(), ElementsAre(R"({"id":1} {"id":1,"note":"a","_op":"r"})",
                                    R"({"id":1} {"id":1,"note":null,"_op":"d"})",
                                    R"({"id":2} {"id":2,"note":"a","_op":"c"})",
                                    R"(<null> {"id":null,"note":null,"_op":"t"})"));
  table.columns[1].name = "_op";
  EXPECT_THAT(unfitness().cause, HasSubstr("has a column `_op`"));
}

TEST_F(Envelopes, ALoadAppendsJustTheColumns) {
  options = {.envelope = Envelope::append, .has_changes = false};
  table.columns[1].name = "_op";
  add(Op::read, {}, {"1", "a"});
  EXPECT_THAT(encode(), ElementsAre(R"({"id":1} {"id":1,"_op":"a"})"));
}

TEST_F(Envelopes, TextIsTheOneColumnBesidesTheKey) {
  options = {.format = Format::text, .envelope = Envelope::upsert};
  add(Op::insert, {}, {"1", "a\"b"});
  add(Op::insert, {}, {"2", null});
  add(Op::remove, {"1", absent}, {});
  EXPECT_THAT(encode(), ElementsAre("1 a\"b", "1 <null>"));
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("would read as a delete")));

  options.envelope = Envelope::append;
  EXPECT_THAT(encode(), ElementsAre("1 a\"b", "2 <null>"));
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("removes a row")));

  table.key.clear();
  EXPECT_THAT(unfitness().cause, HasSubstr("one column"));
}

TEST_F(Envelopes, AnAvroKeyKeepsItsSchemaWhenAnEnumerationGainsALabel) {
  options.format = Format::avro;
  table.columns[0].type = Type::enumeration;
  std::vector<std::string> schemas;
  for (const char* label : {"sad", "glad"}) {
    table.columns[0].labels.emplace_back(label);
    ASSERT_TRUE(make_encoder(options, table, [&](Part, const std::string& schema) {
      schemas.push_back(schema);
      return 1;
    }));
  }
  EXPECT_THAT(schemas, ElementsAre(HasSubstr("Key"), HasSubstr(R"("sad")"), schemas.at(0),
                                   HasSubstr("sad,glad")));
}

}  // namespace
}  // namespace sinkd::formats
