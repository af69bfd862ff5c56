#include "config/limits.hpp"
#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace testing;

void read_text(const Value& value) {
  std::ignore = value.text();
}

TEST_F(Loading, VariablesExpandOnceAfterTheYamlIsRead) {
  set_variable("SINKD_A", "a");
  set_variable("SINKD_EMPTY", "");
  set_variable("SINKD_ODD", "${SINKD_A}: [#$$");
  write("a", "one\n\n");
  write("crlf", "two\r\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<${SINKD_A}${SINKD_A:-b}${SINKD_EMPTY}>", "<aa>"},
      {"${SINKD_UNSET:-b:-c}${SINKD_EMPTY:-d}${SINKD_UNSET:-}", "b:-cd"},
      {"${SINKD_UNSET:-${SINKD_A}-{host}}", "a-{host}"},
      {"${SINKD_A:-${SINKD_UNSET}}", "a"},
      {"${SINKD_ODD}", "${SINKD_A}: [#$$"},
      {"$$ $${SINKD_A} $$${SINKD_A} $SINKD_A $", "$ ${SINKD_A} $a $SINKD_A $"},
      {"${file:crlf}${file:${SINKD_A}}", "twoone\n"}};
  for (const auto& [typed, meant] : cases) {
    std::string text;
    EXPECT_THAT(probe(typed, [&](const Value& value) { text = value.text(); }), IsEmpty());
    EXPECT_EQ(text, meant);
  }
}

TEST_F(Loading, AVerbatimValueKeepsItsDollars) {
  std::string text;
  EXPECT_THAT(probe("^${a$$", [&](const Value& value) { text = value.verbatim(); }), IsEmpty());
  EXPECT_EQ(text, "^${a$$");
}

TEST_F(Loading, AVariableThatCannotBeExpandedIsAMistake) {
  write("big", std::string(max_file_bytes + 1, 'x'));
  write("binary", std::string(1, '\0'));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"${SINKD_UNSET}", "SINKD_UNSET is not set"},
      {"${file:gone}", "${file:gone} cannot be read: No such file"},
      {"${file:.}", "directory"},
      {"${file:big}", "too large"},
      {"${file:binary}", "NUL"},
      {"${file:}", "valid variable"},
      {"${A", "valid variable"},
      {"${}", "valid variable"},
      {"${A-b}", "valid variable"}};
  for (const auto& [typed, cause] : cases) {
    EXPECT_THAT(probe(typed, read_text), is_only("sinkd.yaml:4: connections.c.value: ", cause));
  }
  EXPECT_THAT(probe("${SINKD_ONE}${SINKD_TWO}", read_text), SizeIs(2));
}

TEST_F(Loading, ACredentialIsAFileInTheFolderThatSystemdNames) {
  EXPECT_THAT(probe("${file:${CREDENTIALS_DIRECTORY}/shop}", read_text),
              is_only("sinkd.yaml:4:", "only root reads ${credential:NAME}"));
  EXPECT_THAT(probe("${file:/run/credentials/other.service/shop}", read_text),
              is_only("sinkd.yaml:4:", "only root reads ${credential:shop}"));

  set_variable("CREDENTIALS_DIRECTORY", folder.c_str());
  write("shop.password", "hunter2\n");
  std::string text;
  const auto read = [&](const Value& value) { text = value.text(); };
  EXPECT_THAT(probe("${credential:shop.password}${credential:-!}", read), IsEmpty());
  EXPECT_EQ(text, "hunter2!");
  EXPECT_THAT(probe("${credential:gone}", read_text),
              is_only("sinkd.yaml:4:", "/etc/credstore/gone"));
  for (const char* typed : {"${credential:}", "${credential:..}", "${credential:a/b}"}) {
    EXPECT_THAT(probe(typed, read_text), is_only("sinkd.yaml:4:", "valid variable"));
  }
}

TEST_F(Loading, VariablesCannotMultiplyWithoutBound) {
  write("big", std::string(max_file_bytes, 'x'));
  std::string many;
  std::string deep;
  for (int count = 0; count < 1000; ++count) {
    many += "${file:big}";
    deep += "${SINKD_UNSET:-";
  }
  EXPECT_THAT(probe(many, read_text), is_only("sinkd.yaml:4:", "together are too large"));
  EXPECT_THAT(probe(deep + std::string(1000, '}'), read_text),
              is_only("sinkd.yaml:4:", "variable"));
}

TEST_F(Loading, SecretsAreWhatConnectorsNameAndWhatFilesHold) {
  set_variable("SINKD_PASSWORD", "hunter2");
  set_variable("SINKD_NODE", "web");
  write("host", "inner\n");
  EXPECT_THAT(valid(R"(node: ${SINKD_NODE}
connections:
  a: {type: queue, address: "${file:host}:1", password: "${SINKD_PASSWORD}"}
  b: {type: queue, address: x}
)")
                  .secrets,
              UnorderedElementsAre("hunter2", "inner"));
}

TEST_F(Loading, NoMistakeShowsASecretOrAVariablesValue) {
  set_variable("SINKD_SECRET", "hunter2");
  write("pw", "hunter2");
  const std::string start = "connections:\n  bus:\n    type: queue\n    address: a\n    ";
  for (const std::string line : {"password:hunter2",
                                 "password hunter2",
                                 "password=hunter2: a",
                                 "pasword: hunter2",
                                 "password: [hunter2]",
                                 "password: {hunter2}",
                                 "password: !hunter2",
                                 "password: *hunter2",
                                 "password: &hunter2",
                                 "password: @hunter2",
                                 "password: \"hunter2",
                                 "password: ${hunter2",
                                 "password: hunter2: a",
                                 R"(password: "\hunter2")",
                                 "<<: {password: a,hunter2}",
                                 "<<: {password: a,\"hunter2\"}",
                                 "<<: {\"password\":a, password:hunter2}",
                                 "password: hunter2\n    password: hunter2",
                                 "password: hunter2\nnode: hunter2/",
                                 "password: a\n  other: user:hunter2@host",
                                 "password: a\nlog:\n  level: a\n   b:hunter2",
                                 "password: a\nnode: ${SINKD_SECRET}/",
                                 "password: a\nlog: {level: '${SINKD_SECRET}'}",
                                 "password: a\nhistory: {keep: '${file:pw}'}",
                                 "password: ${file:${SINKD_SECRET}}"}) {
    EXPECT_THAT(mistakes(start + line), AllOf(Not(IsEmpty()), Each(Not(HasSubstr("unter2")))))
        << line;
  }
}

TEST_F(Loading, AConnectorsMessageLosesWhatAVariableHeld) {
  set_variable("SINKD_HOST", "a");
  EXPECT_THAT(probe("${SINKD_HOST}:x",
                    [](const Value& value) { value.refuse("bad address '" + value.text() + "'"); }),
              is_only("sinkd.yaml:4:", "bad address '${...}:x'"));
}

TEST_F(Loading, OptionalVariablesLeaveTheirValuesUncheckedAndSaySo) {
  const std::string text = R"(connections:
  bus: {type: queue, address: "${SINKD_UNSET}", password: "${file:gone}"}
sinks:
  logs:
    cluster: ${SINKD_UNSET}
    from: {files: a}
    into: {connection: "${SINKD_UNSET}", topic: t}
    stall_after: ${SINKD_UNSET}
)";
  EXPECT_THAT(valid(text, Variables::optional).unchecked, SizeIs(5));
  EXPECT_THAT(mistakes(text), SizeIs(5));
  EXPECT_THAT(mistakes(text + "node: ${", Variables::optional), is_only("sinkd.yaml:9: node:"));
}

}  // namespace
}  // namespace sinkd::config
