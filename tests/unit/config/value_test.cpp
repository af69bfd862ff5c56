#include "config/scalars.hpp"
#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace std::chrono_literals;
using namespace testing;

TEST(Scalars, DurationsTakeUnitsFractionsAndSeveralParts) {
  const std::vector<std::pair<std::string, Duration>> cases{
      {"250ms", 250ms}, {"30S", 30s},    {"5 m", 5min},    {"7d", 168h}, {"90", 90s},
      {"0.1", 100ms},   {"1.5h", 90min}, {"1h30m", 90min}, {"0", 0s}};
  for (const auto& [text, duration] : cases) {
    EXPECT_EQ(parse_duration(text), duration) << text;
  }
  for (const char* text : {"", "s", "-1s", "1h30", "1M", "1,5s", "1.2.3s", "1e3", "inf", "5 weeks",
                           "36501d", "99999999999999999999999s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Scalars, SizesTakeDecimalAndBinaryUnits) {
  const std::vector<std::pair<std::string, std::uint64_t>> cases{
      {"100", 100}, {"512KiB", 524'288}, {"64MB", 64'000'000}, {"1.5 gib", 1'610'612'736}};
  for (const auto& [text, bytes] : cases) {
    EXPECT_EQ(parse_size(text), bytes) << text;
  }
  for (const char* text : {"", "MB", "-1", "64M", "1.000", "1,000", "1MB 2", "99999999TiB"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Scalars, IntegersAreDecimalAndNeverWrap) {
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("+8"), 8);
  EXPECT_EQ(parse_integer("-1"), -1);
  for (const char* text : {"", "+-1", "1.0", "0x10", "1_000", "1e3", "18446744073709551617"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Scalars, BooleansTakeTheirUsualSpellings) {
  EXPECT_THAT((std::vector{"true", "Yes", "ON"}), Each(ResultOf(parse_boolean, Optional(true))));
  EXPECT_THAT((std::vector{"False", "no", "off"}), Each(ResultOf(parse_boolean, Optional(false))));
  EXPECT_EQ(parse_boolean("flase"), std::nullopt);
}

TEST(NearestName, ForgivesSlipsButDoesNotGuessWildly) {
  const std::vector<std::string_view> names{"from", "format", "topic", "topic_config",
                                            "stall_after"};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"form", "from"},         {"fromat", "format"}, {"TOPIC", "topic"},
      {"topics", "topic"},      {"key", ""},          {"stallAfter", "stall_after"},
      {"stall", "stall_after"}, {"table", ""}};
  for (const auto& [typed, meant] : cases) {
    EXPECT_EQ(nearest_name(typed, names).value_or(""), meant) << typed;
  }
}

TEST_F(Loading, OneValueStandsForAListAndEachItemHasItsOwnLine) {
  const auto read = [](const Value& list) {
    for (const Value& item : list.list()) {
      std::ignore = item.integer(0, 1, 9);
    }
  };
  EXPECT_THAT(probe("x", read), is_only("sinkd.yaml:4: connections.c.value: expected a whole"));
  EXPECT_THAT(probe("\n    - 1\n    - 10", read), is_only("sinkd.yaml:6: connections.c.value[1]:"));
}

TEST_F(Loading, AValueOutOfRangeGivesTheFallbackAndNoSecondMessage) {
  EXPECT_THAT(probe("2KiB",
                    [](const Value& value) {
                      EXPECT_EQ(value.size(7, 1, 1024), 7);
                      EXPECT_TRUE(value.unknown());
                      value.refuse("again");
                    }),
              is_only("sinkd.yaml:4:", "a size from 1 B to 1.0 KiB"));
}

TEST_F(Loading, AMappingMayBeRefusedForSeveralReasons) {
  EXPECT_THAT(probe("{}",
                    [](const Value& value) {
                      value.refuse("one");
                      value.refuse("two", "mend it");
                    }),
              ElementsAre(EndsWith("value: one"), EndsWith("value: two; mend it")));
}

TEST_F(Loading, APathIsNeitherEmptyNorUnderATilde) {
  EXPECT_THAT(mistakes("state_dir: ''"), is_only("sinkd.yaml:1: state_dir: is empty"));
  EXPECT_THAT(mistakes("state_dir: ~/state"), is_only("sinkd.yaml:1:", "${HOME}"));
}

TEST_F(Loading, AMessageStaysOnOneLineAndIsSafeOnATerminal) {
  EXPECT_THAT(mistakes(R"("a\e[2J\rb": 1)"),
              is_only(R"(sinkd.yaml:1: a\x1b[2J\x0db: unknown key)"));
}

}  // namespace
}  // namespace sinkd::config
