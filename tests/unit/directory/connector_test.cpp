#include "connectors/directory/connector.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "config/configuration.hpp"
#include "connectors/file/connector.hpp"

namespace sinkd::directory {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class DirectoryKeys : public testing::Test {
 protected:
  ~DirectoryKeys() override { std::filesystem::remove(file); }

  /// Each is the inside of a mapping.
  std::expected<config::Configuration, config::Mistakes> load(std::string_view into,
                                                              std::string_view job = {}) const {
    std::ofstream(file) << fmt::format(
        "connections: {{db: {{type: db}}}}\nsinks:\n  web: {{from: {{{}}}, into: {{{}}}, {}}}\n",
        from, into, job);
    const auto database = [](const config::Value&) -> config::Endpoints {
      return {.source = [](const config::JobEntry&) -> SourcePlan {
        return {.system = "postgres", .has_tables = true, .has_changes = true};
      }};
    };
    config::Endpoints local = endpoints(file::selects);
    local.source = file::endpoints().source;
    return config::load(file, {.by_type = {{"db", database}}, .without_connection = local});
  }
  config::Mistakes mistakes(std::string_view into, std::string_view job = {}) const {
    const auto loaded = load(into, job);
    return loaded ? config::Mistakes{} : loaded.error();
  }

  std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("sinkd-directory-{}.yaml", getpid());
  std::string from = "connection: db";
};

TEST_F(DirectoryKeys, TheProgressLiesAboveTheFirstPlaceholder) {
  const JobPlan plan = load("directory: '/data/x/../day={date}/{schema}/'").value().jobs.at(0);
  EXPECT_EQ(plan.destination.place, "/data");
  EXPECT_THAT(plan.destination.fixed,
              ElementsAre(Pair("directory", ".../day={date}/{schema}"), Pair("format", "jsonl")));
  EXPECT_EQ(plan.commit_interval, 60s);
  EXPECT_EQ(load("directory: '{date}'").value().jobs.at(0).destination.place, file.parent_path());
}

TEST_F(DirectoryKeys, ADirectoryThatCannotBeExpandedIsRefused) {
  for (const char* bad : {"", "{day}", "{run_id}", "{date}/../..", "~/out"}) {
    EXPECT_THAT(mistakes(fmt::format("directory: '{}'", bad)),
                ElementsAre(HasSubstr("into.directory")))
        << bad;
  }
}

TEST_F(DirectoryKeys, WhatAFileCannotHonourIsRefused) {
  for (const auto& [job, key] : {std::pair{"envelope: upsert", "envelope"},
                                 {"envelope: debezium", "envelope"},
                                 {"debezium: {schemas: true}", "debezium"},
                                 {"format: avro", "format"},
                                 {"csv: {escape_formulas: true}", "csv"},
                                 {"overrides: {a: {topic: t}}", "topic"},
                                 {"overrides: {a: {table: ../t}}", "table"}}) {
    EXPECT_THAT(mistakes("directory: out", job), ElementsAre(HasSubstr(key))) << job;
  }
  EXPECT_THAT(mistakes("directory: out, csv: {escape_formulas: true}", "format: csv"), IsEmpty());
}

TEST_F(DirectoryKeys, ATopicWithNoConnectionAsksForOne) {
  EXPECT_THAT(mistakes("topic: t"), ElementsAre(HasSubstr("into.connection: is missing")));
}

TEST_F(DirectoryKeys, ADirectoryWithAConnectionAsksForNone) {
  EXPECT_THAT(mistakes("connection: db, directory: out"),
              testing::Contains(HasSubstr("remove `connection`")));
}

TEST_F(DirectoryKeys, AJobMayNotTailItsOwnOutput) {
  from = "files: '/logs/**'";
  EXPECT_THAT(mistakes("directory: /logs/out"), ElementsAre(HasSubstr("its own output")));
  from += ", exclude: '/logs/out/**'";
  EXPECT_THAT(mistakes("directory: /logs/out"), IsEmpty());
}

}  // namespace
}  // namespace sinkd::directory
