#include <fmt/core.h>

#include <random>

#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using namespace testing;

TEST_F(Loading, ABomAndAnyLineEndsAreReadWithTheRightLineNumbers) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_THAT(mistakes(fmt::format("\uFEFFnode: a{0}{0}log:{0}  level: x{0}", end)),
                is_only("sinkd.yaml:4: log.level: unknown value 'x';"));
  }
}

TEST_F(Loading, DocumentMarkersAroundOneDocumentAreAllowed) {
  for (const char* text : {"---\nnode: a\n...\n", "%YAML 1.2\n---\nnode: a", "node: a\n---\n"}) {
    EXPECT_EQ(valid(text).node, "a") << text;
  }
}

TEST_F(Loading, ASlipInTheYamlIsNamedAtItsOwnLine) {
  struct Case {
    std::string text;
    int line;
    std::string cause;
  };
  const std::vector<Case> cases{
      {"node: a\nlog:\n\tlevel: info\n", 3, "tab"},
      {"log:\n  level: info\n\tformat: json\n", 3, "tab"},
      {"log:\n  level: info\n  \tformat: json\n", 3, "tab"},
      {"log:\n\u00A0\u00A0level: info\n", 2, "non-breaking"},
      {"log: {}\nnode:\u00A0a\nsinks:\n", 2, "non-breaking"},
      {"log: {}\nnode: \u201Ca\u201D\n", 2, "curly quote"},
      {"log: {}\nx-a: [*.log]\n", 2, "starts with *"},
      {"log: {}\nx-a: **/a.log\n", 2, "starts with *"},
      {"log: {}\nx-a: [${HOME}]\n", 2, "needs quotes"},
      {"log: {level: ${LEVEL}}\n", 1, "needs quotes"},
      {"log: {}\nnode: \"a\nsinks:\n\n", 2, "does not close"},
      {"log: {}\nnode: 'a\nsinks:\n\n", 2, "does not close"},
      {"node: \"a\nlog: {}\nstate_dir: \"b\"\n", 1, "does not close"},
      {"log: {}\nx-a: \"\\d+\"\n", 2, "single quotes"},
      {"node: a\nx-a: [a, b\nsinks:\n  a: b\n", 2, "bracket"},
      {"node: a\nlog: {level: info\n", 2, "bracket"},
      {"log:\n    level: info\n  format: json\n", 3, "indentation"},
      {"node: a\n---\nnode: b\n", 3, "second YAML document"},
      {"  node: a\nlog: {}\n", 2, "second YAML document"},
      {"{node: a},", 1, "second YAML document"},
      {",", 1, "second YAML document"},
      {"```yaml\nnode: a\n```\n", 1, "Markdown fence"},
      {"- node\n", 1, "at the top level"},
      {"log: {}\nnode: !secret a\n", 2, "node: a value that starts with ! is a YAML tag"},
      {"log: {}\nnode: !abc\n", 2, "tag"},
      {"log: !!map {}\n", 1, "tag"},
      {"log: {level:info}\n", 1, "space after the colon"},
      {"log:\n  level:info\n", 1, "space after the colon"},
      {"log: {[a]: b}\n", 1, "not a name"},
      {"log: {<<: a}\n", 1, "log.<<: expected a mapping"},
      {"node: a\nlog: {}\nnode: b\n", 3, "node: duplicate key, first given at sinkd.yaml:1"},
      {"x-a: &a [*a]\n", 1, "inside its own anchor"},
      {"\xFF\xFEn\0o\0"s, 1, "UTF-16"},
      {"node: a\n# caf\xE9\n", 2, "not UTF-8"},
      {"node: a\n\0\0"s, 2, "not UTF-8"},
      {"node: a\n\x04\nbad: 1", 2, "control character"},
  };
  for (const auto& [text, line, cause] : cases) {
    EXPECT_THAT(mistakes(text), is_only(fmt::format("sinkd.yaml:{}: ", line), cause)) << text;
  }
}

TEST_F(Loading, TextStaysAsItIsTyped) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"no", "no"},
      {"1.10", "1.10"},
      {"010", "010"},
      {"'null'", "null"},
      {"it\u2019s", "it\u2019s"},
      {"'a\u00A0b'", "a\u00A0b"},
      {"a#b # c", "a#b"},
      {"|\n      a\n      \tb", "a\n\tb\n"}};
  for (const auto& [typed, meant] : cases) {
    std::string text;
    EXPECT_THAT(probe(typed, [&](const Value& value) { text = value.text(); }), IsEmpty());
    EXPECT_EQ(text, meant);
  }
}

TEST_F(Loading, ANameMayLookLikeANumberOrNull) {
  EXPECT_THAT(valid("clusters: {null: {}, 007: {}}").replicas,
              ElementsAre(Key("007"), Key("default"), Key("null")));
}

TEST_F(Loading, OwnKeysWinOverMergedOnesAndAnEarlierBaseOverALaterOne) {
  const JobPlan job = valid(bus + "x-ends: &ends {" + ends + R"(, stall_after: 1s}
x-slow: &slow {<<: *ends, stall_after: 2s, commit_interval: 2s}
x-slower: &slower {stall_after: 3s, commit_interval: 3s, on_bad_record: skip}
sinks:
  logs: {commit_interval: 4s, <<: [*slow, *slower]}
)")
                          .jobs.at(0);
  EXPECT_EQ(job.commit_interval, 4s);
  EXPECT_EQ(job.stall_after, 2s);
  EXPECT_EQ(job.on_bad_record, OnBadRecord::skip);
}

TEST_F(Loading, AMistakeInAnAnchorIsReportedOnceWhereItIsTyped) {
  EXPECT_THAT(
      mistakes(bus + "x-a: &a {" + ends + ", snapshot: maybe}\nsinks: {a: *a, b: {<<: *a}}"),
      is_only("sinkd.yaml:3: sinks.a.snapshot: expected true or false"));
}

TEST_F(Loading, AnAliasBombIsRefused) {
  for (const std::string& seed : {"x"s, std::string(100'000, 'x')}) {
    std::string text = "x-0: &a0 " + seed + "\n";
    for (int level = 1; level < 30; ++level) {
      text += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
    }
    EXPECT_THAT(mistakes(text), is_only("sinkd.yaml:", "aliases written out"));
  }
}

TEST_F(Loading, DeepNestingIsRefusedAlsoThroughAliases) {
  EXPECT_THAT(mistakes("x-a: " + std::string(600, '[') + std::string(600, ']')),
              is_only("sinkd.yaml:1: nested too deeply"));
  std::string chain = "x-0: &a0 x\n";
  for (int level = 1; level < 40; ++level) {
    chain += fmt::format("x-{0}: &a{0} [*a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(mistakes(chain), is_only("sinkd.yaml:33: nested too deeply"));
}

TEST_F(Loading, AnyDamageToAFileLoadsOrNamesALine) {
  const std::string whole = bus + "x-a: &a {" + ends + "}\nsinks:\n  logs:\n    <<: *a\n" +
                            "    retry: {max: \"${SINKD_UNSET:-5s}\"}\n    format: 'text'\n";
  constexpr std::string_view punctuation = "{}[],:-?*&!|>'\"#%$\\ \t\n";
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases every time
  for (int round = 0; round < 1000; ++round) {
    std::string text = whole;
    for (int edit = 0; edit <= round % 4; ++edit) {
      const std::size_t at = random() % text.size();
      const std::size_t removed = random() % 3;
      text.replace(at, removed, 1, punctuation[random() % punctuation.size()]);
    }
    EXPECT_THAT(mistakes(text), Each(ContainsRegex("^sinkd.yaml:[1-9][0-9]*: "))) << text;
  }
}

}  // namespace
}  // namespace sinkd::config
