#include <sys/stat.h>

#include "config/limits.hpp"
#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace testing;

std::string sink(const std::string& name) {
  return "sinks:\n  " + name + ": {" + ends + "}\n";
}

TEST_F(Loading, OnlyARegularFileIsRead) {
  const std::filesystem::path file = folder / "sinkd.yaml";
  EXPECT_THAT(mistakes_on_disk(), is_only("sinkd.yaml: cannot be read: No such file"));
  std::filesystem::create_directory(file);
  EXPECT_THAT(mistakes_on_disk(), is_only("sinkd.yaml: cannot be read: it is a directory"));
  std::filesystem::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), S_IRWXU), 0);
  EXPECT_THAT(mistakes_on_disk(), is_only("sinkd.yaml: cannot be read: it is not a regular file"));
}

TEST_F(Loading, AFileMayFillTheSizeLimitButNotPassIt) {
  EXPECT_THAT(mistakes(std::string(max_file_bytes, '#')), IsEmpty());
  EXPECT_THAT(mistakes(std::string(max_file_bytes + 1, '#')), is_only("sinkd.yaml", "too large"));
}

TEST_F(Loading, DropInsAreAddedByNameAndLeftoversIgnored) {
  write("sinkd.d/20-b.yml", sink("b") + "log: {format: json}\nx-a: 1");
  write("sinkd.d/10-c.yaml", sink("c") + bus + "x-a: 1");
  write("sinkd.d/30-empty.yaml", "sinks:\n");
  for (const std::string name : {".a.yaml", "a.yaml~", "#a.yaml#", "a.yaml.dpkg-old", "d/a.yaml"}) {
    write("sinkd.d/" + name, "[");
  }
  const Configuration loaded = valid(sink("main") + "log: {level: debug}");
  EXPECT_THAT(loaded.jobs, ElementsAre(Field(&JobPlan::name, "main"), Field(&JobPlan::name, "c"),
                                       Field(&JobPlan::name, "b")));
  EXPECT_EQ(loaded.log, (LogSettings{LogLevel::debug, LogFormat::json}));
}

TEST_F(Loading, WhatTwoFilesGiveNamesBothPlaces) {
  write("sinkd.d/a.yaml", sink("logs") + "node: b\n");
  EXPECT_THAT(
      mistakes("node: a\n" + bus + sink("logs")),
      ElementsAre(
          StartsWith("sinkd.d/a.yaml:2: sinks.logs: duplicate key, first given at sinkd.yaml:5"),
          StartsWith("sinkd.d/a.yaml:3: node: duplicate key, first given at sinkd.yaml:1")));
}

TEST_F(Loading, ASectionOfTheWrongShapeIsBlamedInItsOwnFile) {
  write("sinkd.d/a.yaml", "\nsinks: [a]\n");
  for (const std::string& main : {bus + sink("logs"), std::string("sinks:\n")}) {
    EXPECT_THAT(mistakes(main), is_only("sinkd.d/a.yaml:2: sinks: expected a mapping"));
  }
}

TEST_F(Loading, ABrokenFileNeitherHidesNorCausesMistakesInOthers) {
  write("sinkd.d/a.yaml", bus + "log: [\n");
  EXPECT_THAT(mistakes(sink("logs") + "nod: a\n"),
              ElementsAre(StartsWith("sinkd.yaml:3: nod:"), StartsWith("sinkd.d/a.yaml:3:")));
}

TEST_F(Loading, ADropInThatCannotBeReadIsNotSkipped) {
  std::filesystem::create_directory(folder / "sinkd.d");
  std::filesystem::create_symlink("gone", folder / "sinkd.d/a.yaml");
  EXPECT_THAT(mistakes(""), is_only("sinkd.d/a.yaml: cannot be read"));
}

TEST_F(Loading, AllTheFilesTogetherHaveALimit) {
  for (const char name : std::string("abcdefghi")) {
    write(std::string("sinkd.d/") + name + ".yaml", std::string(max_file_bytes, '\1'));
  }
  EXPECT_THAT(mistakes(""), Contains(StartsWith("sinkd.d/h.yaml: with this file")));
}

TEST_F(Loading, TheDefaultStateFolderIsTheFirstThatSystemdNames) {
  set_variable("STATE_DIRECTORY", "/var/lib/one:/var/lib/two");
  EXPECT_EQ(valid("").state_dir, "/var/lib/one");
  EXPECT_EQ(valid("state_dir: /own").state_dir, "/own");
}

TEST_F(Loading, TheStateFolderIsFoundHoweverBrokenTheRestIs) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"state_dir: data\nnode: ${SINKD_UNSET}\nnonsense: 1", "data"},
      {"{state_dir: data, nonsense: 1}", "data"},
      {"sinks: [\n\tcaf\xE9: \"\nstate_dir: 'data' # here\n  }: {", "data"},
      {"state_dir:\n  data\nsinks: [\n", "data"},
      {"x-a: &a data\nstate_dir: *a\n", "data"},
      {"# state_dir: data\nsinks: [\n", "state"},
      {"sinks: [\n", "state"}};
  for (const auto& [text, name] : cases) {
    write("sinkd.yaml", text);
    EXPECT_EQ(find_state_dir(folder / "sinkd.yaml").value_or(""), folder / name) << text;
  }
  write("sinkd.d/a.yaml", "state_dir: other");
  EXPECT_EQ(find_state_dir(folder / "sinkd.yaml").value_or(""), folder / "other");
}

TEST_F(Loading, AStateFolderThatCannotBeToldIsNotGuessed) {
  EXPECT_FALSE(find_state_dir(folder / "sinkd.yaml"));
  for (const std::string value : {"${SINKD_UNSET}", "[a]", "\"a", "!a", ""}) {
    write("sinkd.yaml", "state_dir: " + value);
    const auto found = find_state_dir(folder / "sinkd.yaml");
    ASSERT_FALSE(found) << value;
    EXPECT_THAT(found.error(), ElementsAre(HasSubstr("sinkd.yaml:1: ")));
  }
}

}  // namespace
}  // namespace sinkd::config
