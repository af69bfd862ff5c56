#include "tests/unit/config/fixture.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <utility>

#include "config/report.hpp"

namespace sinkd::config {
namespace {

using namespace std::chrono_literals;

SourcePlan read_files(const JobEntry& job) {
  job.from.allow_keys({"connection", "files"});
  SourcePlan plan{.system = "file", .default_commit_interval = 1s};
  for (const Value& glob : job.from["files"].required().list()) {
    plan.fixed["files"] += glob.text() + ";";
  }
  return plan;
}

Endpoints read_queue(const Value& connection) {
  connection.allow_keys({"type", "address", "password"});
  const FixedSettings settings{{"address", connection["address"].required().text()},
                               {"password", connection["password"].secret()}};
  const auto destination = [settings](const JobEntry& job) {
    job.into.allow_keys({"connection", "topic"});
    DestinationPlan plan{.system = "queue", .fixed = settings, .longest_commit_interval = 10min};
    plan.fixed["topic"] = job.into["topic"].required().text();
    plan.fixed["format"] = job.format.keyword({"json", "text"});
    return plan;
  };
  return {.destination = destination};
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread

Loading::Loading()
    : folder(std::filesystem::path(testing::TempDir()) / ("config" + std::to_string(getpid()))),
      connectors{.by_type = {{"queue", read_queue}}, .without_connection = {.source = read_files}} {
  std::filesystem::create_directories(folder);
  unsetenv("STATE_DIRECTORY");
}

Loading::~Loading() {
  for (const std::string& name : variables_) {
    unsetenv(name.c_str());
  }
  std::filesystem::remove_all(folder);
}

void Loading::set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
  variables_.push_back(name);
}

// NOLINTEND(concurrency-mt-unsafe)

void Loading::write(const std::filesystem::path& name, std::string_view text) const {
  std::filesystem::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
}

Configuration Loading::valid(std::string_view text, Variables variables) {
  write("sinkd.yaml", text);
  auto loaded = load(folder / "sinkd.yaml", connectors, variables);
  EXPECT_TRUE(loaded) << testing::PrintToString(loaded.error());
  return std::move(loaded).value();
}

Mistakes Loading::mistakes(std::string_view text, Variables variables) {
  write("sinkd.yaml", text);
  return mistakes_on_disk(variables);
}

Mistakes Loading::mistakes_on_disk(Variables variables) {
  const auto loaded = load(folder / "sinkd.yaml", connectors, variables);
  Mistakes found = loaded ? Mistakes() : loaded.error();
  for (std::string& line : found) {
    line = replace_word(line, folder.string() + "/", "");
  }
  return found;
}

Mistakes Loading::probe(const std::string& yaml, std::function<void(const Value&)> read) {
  connectors.by_type["probe"] = [read = std::move(read)](const Value& connection) {
    read(connection["value"]);
    return Endpoints();
  };
  return mistakes("connections:\n  c:\n    type: probe\n    value: " + yaml + "\n");
}

}  // namespace sinkd::config
