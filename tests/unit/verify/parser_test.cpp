#include "connectors/formats/readback/parser.hpp"

#include <gmock/gmock.h>

#include <random>

#include "connectors/formats/readback/csv_form.hpp"

namespace sinkd::formats {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

constexpr auto json_record = R"({"a\"":"}\\", "b" : [1,{"c":"]"}],"d":null})";
constexpr auto avro_record_schema = R"({"type":"record","name":"r","fields":[
  {"name":"a","type":"string"}, {"name":"b","type":{"type":"array","items":["null","long"]}},
  {"name":"d","type":["null","double"]}]})";

std::vector<std::string> members_in(Parser& parser, std::string_view framed) {
  Members members;
  std::vector<std::string> texts;
  for (const Member& it : parser.open(framed, members) == true ? members : Members()) {
    texts.push_back(std::string(it.name).append("=").append(it.value.bytes));
  }
  return texts;
}

std::unique_ptr<Parser> avro_parser() {
  return make_avro_parser([](std::uint32_t id) { return id == 7 ? avro_record_schema : ""; });
}

std::string avro_record() {
  return "\0\0\0\0\7\4hi\4\2\x80\1\0\0\0"s;
}

TEST(Parser, GivesEachMemberAsItWasWritten) {
  EXPECT_THAT(members_in(*make_json_parser(), json_record),
              ElementsAre(R"(a\"="}\\")", R"(b=[1,{"c":"]"}])", "d="));
  EXPECT_THAT(members_in(*avro_parser(), avro_record()),
              ElementsAre("a=\4hi", "b=\4\2\x80\1\0\0"s, "d="));
}

TEST(Parser, TakesNoRecordThatIsCutShortAndStaysWithinOneThatIsDamaged) {
  std::mt19937 random(1);
  const auto json = make_json_parser();
  const auto avro = avro_parser();
  for (const auto& [parser, whole] :
       {std::pair(json.get(), std::string(json_record)), {avro.get(), avro_record()}}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT(members_in(*parser, std::string(whole, 0, size)), testing::IsEmpty()) << size;
    }
    for (int round = 0; round < 3000; ++round) {
      std::vector<char> bytes(whole.begin(), whole.end());
      bytes[random() % bytes.size()] = static_cast<char>(random());
      Members members;
      if (parser->open({bytes.data(), bytes.size()}, members) == true && !members.empty()) {
        const std::string_view last = members.back().value.bytes;
        EXPECT_LE(last.data() + last.size(), bytes.data() + bytes.size());
      }
    }
  }
}

TEST(CsvForm, ARecordEndsAtTheFirstLineEndOutsideQuotes) {
  EXPECT_EQ(CsvForm::first_record_size("\"a\r\n\"\"\n\",b\r\nc\r\n"), 12);
  EXPECT_EQ(CsvForm::first_record_size("\n"), 1);
  EXPECT_EQ(CsvForm::first_record_size("a,\"b\r\n"), 0);
}

}  // namespace
}  // namespace sinkd::formats
