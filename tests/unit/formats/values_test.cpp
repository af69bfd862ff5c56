#include <gmock/gmock.h>

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "connectors/formats/coding.hpp"
#include "connectors/formats/stand_ins.hpp"

// What Debezium agrees with is in tests/e2e/test_debezium.py. This has the rest.
namespace sinkd::formats {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Values : public testing::Test {
 protected:
  [[nodiscard]] std::pair<Misfit, std::string> write(const Column& column,
                                                     std::string_view text) const {
    // Of the exact size, so that a sanitizer sees a step past it.
    const std::vector<char> input(text.begin(), text.end());
    Buffer out;
    const Misfit misfit =
        coding_of(column, options, *syntax).write(out, {input.data(), input.size()});
    return {misfit, std::string(out.text())};
  }
  [[nodiscard]] std::string written(const Column& column, std::string_view text) const {
    const auto [misfit, result] = write(column, text);
    EXPECT_EQ(misfit, Misfit::none) << text;
    return result;
  }
  [[nodiscard]] Misfit misfit_of(const Column& column, std::string_view text) const {
    return write(column, text).first;
  }

  Options options{.decimals = Decimals::precise};
  const Syntax* syntax = &json_syntax();
};

TEST_F(Values, AFloatIsSpeltAsJavaSpellsIt) {
  for (const auto& [text, json] : {std::pair("100", "100.0"),
                                   {"-0", "-0.0"},
                                   {"0.001", "0.001"},
                                   {"0.0001", "1.0E-4"},
                                   {"10000000", "1.0E7"},
                                   {"-1.5e+300", "-1.5E300"},
                                   {"-Infinity", R"("-Infinity")"}}) {
    EXPECT_EQ(written({.type = Type::float64}, text), json);
  }
  EXPECT_EQ(written({.type = Type::float32}, "1.1"), "1.1");
}

TEST_F(Values, APreciseDecimalIsTheShortestTwosComplement) {
  syntax = &avro_syntax();
  for (const auto& [text, bytes] : {std::pair("0.00", "\0"s),
                                    {"-0.00", "\0"s},
                                    {"1.27", "\x7F"s},
                                    {"1.28", "\0\x80"s},
                                    {"-1.28", "\x80"s},
                                    {"-1.29", "\xFF\x7F"s},
                                    {"1", "d"s},
                                    {"184467440737095516.16", "\1\0\0\0\0\0\0\0\0"s},
                                    {"-184467440737095516.16", "\xFF\0\0\0\0\0\0\0\0"s}}) {
    EXPECT_EQ(written({.type = Type::decimal, .scale = 2}, text).substr(1), bytes) << text;
  }
}

TEST_F(Values, ADecimalIsNeverRoundedOrMadeUp) {
  const Column money{.type = Type::decimal, .scale = 2};
  EXPECT_EQ(misfit_of(money, "1.001"), Misfit::malformed);
  EXPECT_EQ(misfit_of(money, "NaN"), Misfit::not_finite);
  EXPECT_EQ(misfit_of({.type = Type::decimal}, "-Infinity"), Misfit::not_finite);
  options.decimals = Decimals::floating;
  EXPECT_EQ(misfit_of(money, '1' + std::string(400, '0')), Misfit::too_large);
}

TEST_F(Values, ANegativeScaleCountsAsNone) {
  const Column hundreds{.type = Type::decimal, .precision = 5, .scale = -2};
  EXPECT_EQ(written(hundreds, "12300"), R"("MAw=")");
  EXPECT_THAT(avro_schema(coding_of(hundreds, options, *syntax).schema),
              HasSubstr(R"("scale":0,"precision":7)"));
}

TEST_F(Values, AnIntervalKeepsEveryMicrosecond) {
  EXPECT_EQ(written({.type = Type::interval}, "P100000YT0.000001S"), "3155760000000000001");
  EXPECT_EQ(written({.type = Type::interval}, "PT-0.5S"), "-500000");
}

TEST_F(Values, AZoneMayHaveSeconds) {
  EXPECT_EQ(written({.type = Type::zoned_time}, "00:00:10.5+00:00:15"), R"("23:59:55.5Z")");
}

TEST_F(Values, AnArrayIsNestedOnlyWhereNoSchemaForbidsIt) {
  const Column numbers{.type = Type::int32, .array = true};
  EXPECT_EQ(written(numbers, "[0:1][1:2]={{1,2},{NULL,4}}"), "[[1,2],[null,4]]");
  options.schemas = true;
  EXPECT_EQ(misfit_of(numbers, "{{1,2},{3,4}}"), Misfit::nested);
}

TEST_F(Values, ANullLabelIsRefusedOnlyWhereDebeziumsSchemaIsSent) {
  const Column moods{.type = Type::enumeration, .array = true, .labels = {"ok"}};
  EXPECT_EQ(written(moods, "{ok,NULL}"), R"(["ok",null])");
  options.schemas = true;
  EXPECT_EQ(misfit_of(moods, "{ok,NULL}"), Misfit::null);
}

TEST_F(Values, AVectorIsAnArrayOfDoubles) {
  const Column vector{.type = Type::vector};
  EXPECT_EQ(written(vector, "[1.5,-2]"), "[1.5,-2.0]");
  EXPECT_THAT(placeholder_of(vector, coding_of(vector, options, *syntax), *syntax).value(),
              testing::StartsWith("[95.0,95.0,100.0,"));
}

TEST_F(Values, AvroTextIsAlwaysUtf8) {
  syntax = &avro_syntax();
  EXPECT_EQ(written({}, "a\xFF"), "\10a\uFFFD");
}

TEST_F(Values, AvroNamesAreMadeLegalWithoutClashing) {
  const Schema schema{
      .kind = Kind::structure,
      .name = "my-shop.1st.Value",
      .parts = {{.field = "a b"}, {.field = "a_b"}, {.field = "é"}, {.field = "2"}}};
  EXPECT_THAT(avro_schema(schema),
              HasSubstr(R"("name":"Value","namespace":"my_shop._1st","fields":[)"
                        R"({"name":"a_b_2","type":"string"},{"name":"a_b","type":"string"},)"
                        R"({"name":"_","type":"string"},{"name":"_2","type":"string"}])"));
}

/// Texts that have a structure to get wrong.
const std::vector<std::pair<Column, std::string>> samples{
    {{.type = Type::date}, "2026-09-11"},
    {{.type = Type::time}, "21:25:14.616"},
    {{.type = Type::zoned_time}, "21:25:14.616-05:30"},
    {{.type = Type::local_timestamp}, "0044-03-15 21:25:14.616 BC"},
    {{.type = Type::timestamp}, "12026-09-11 21:25:14.616+00"},
    {{.type = Type::interval}, "P1Y-2M3DT4H5M-6.5S"},
    {{.type = Type::decimal}, "-123456789012345678901234.50"},
    {{.type = Type::bytes}, "\\x00ff"},
    {{.type = Type::bits}, "0110"},
    {{.type = Type::map}, R"("a\""=>"1", "b"=>NULL)"},
    {{.type = Type::point}, "(1.5,-2)"},
    {{.type = Type::vector}, "[1.5,-2]"},
    {{.array = true}, R"([0:1]={"a \"b\"",NULL})"}};

TEST_F(Values, ATextThatIsNotOfItsTypeIsAMisfit) {
  for (const auto& [column, text] : samples) {
    EXPECT_EQ(misfit_of(column, text), Misfit::none) << text;
    EXPECT_EQ(misfit_of(column, "what?"), Misfit::malformed) << text;
  }
}

TEST_F(Values, ADamagedTextIsNeverACrash) {
  std::mt19937 random(7);  // NOLINT(cert-msc*): a failure must repeat
  for (const auto& [column, text] : samples) {
    int misfits = 0;
    for (int round = 0; round < 500; ++round) {
      std::string damaged = text;
      damaged.erase(random() % damaged.size(), random() % 3);
      damaged.insert(random() % damaged.size(), random() % 12, "09-.:\"\\{,"[random() % 9]);
      damaged.resize(std::min<std::size_t>(damaged.size(), random() % 60));
      misfits += misfit_of(column, damaged) == Misfit::none ? 0 : 1;
    }
    EXPECT_GT(misfits, 0) << text;
  }
}

}  // namespace
}  // namespace sinkd::formats
