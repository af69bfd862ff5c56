#include <fmt/core.h>

#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace std::chrono_literals;
using namespace testing;

std::string sink_with(const std::string& keys) {
  return bus + "sinks:\n  logs: {" + ends + ", " + keys + "}\n";
}

TEST_F(Loading, AFileThatSetsNothingGivesTheDefaults) {
  for (const char* text : {"", "\n", "# a comment", "---\n", "{}", "sinks:\nlog:\nclusters:\n"}) {
    const Configuration loaded = valid(text);
    EXPECT_EQ(loaded.state_dir, folder / "state");
    EXPECT_EQ(loaded.node, std::nullopt);
    EXPECT_EQ(loaded.log, LogSettings());
    EXPECT_EQ(loaded.keep_history, 90 * 24h);
    EXPECT_THAT(loaded.replicas, ElementsAre(Pair("default", 1)));
    EXPECT_THAT(loaded.jobs, IsEmpty());
  }
}

TEST_F(Loading, EveryTopLevelKeyIsRead) {
  const Configuration loaded = valid(bus + R"(
state_dir: ./data/
node: Web-1.example
log: {level: DEBUG, format: Json, file: sinkd.log}
history: {keep: 7d}
clusters: {default: {replicas: 0}, export: {replicas: 2}, spare: }
)");
  EXPECT_EQ(loaded.state_dir, folder / "data");
  EXPECT_EQ(loaded.node, "Web-1.example");
  EXPECT_EQ(loaded.log, (LogSettings{LogLevel::debug, LogFormat::json, folder / "sinkd.log"}));
  EXPECT_EQ(loaded.keep_history, 7 * 24h);
  EXPECT_THAT(loaded.replicas,
              ElementsAre(Pair("default", 0), Pair("export", 2), Pair("spare", 1)));
  EXPECT_THAT(loaded.connections, ElementsAre(Key("bus")));
}

TEST_F(Loading, ASinkHasItsDefaults) {
  const JobPlan job = valid(sink_with("")).jobs.at(0);
  EXPECT_EQ(job.name, "logs");
  EXPECT_EQ(job.cluster, "default");
  EXPECT_EQ(job.source.connection, "");
  EXPECT_EQ(job.destination.connection, "bus");
  EXPECT_EQ(job.start, Start::beginning);
  EXPECT_EQ(job.commit_interval, 1s);
  EXPECT_EQ(job.stall_after, 30s);
  EXPECT_EQ(job.retry.initial, 1s);
  EXPECT_EQ(job.retry.max, 30s);
  EXPECT_EQ(job.on_bad_record, OnBadRecord::stall);
}

TEST_F(Loading, EveryKeyOfASinkIsRead) {
  const JobPlan job =
      valid(sink_with("cluster: two, format: TEXT, snapshot: no, commit_interval: 5,"
                      "stall_after: 2m, retry: {initial: 10ms, max: 1h},"
                      "on_bad_record: Skip") +
            "clusters: {two: {}}")
          .jobs.at(0);
  EXPECT_EQ(job.cluster, "two");
  EXPECT_EQ(job.destination.fixed.at("format"), "text");
  EXPECT_EQ(job.start, Start::present);
  EXPECT_EQ(job.commit_interval, 5s);
  EXPECT_EQ(job.stall_after, 2min);
  EXPECT_EQ(job.retry.initial, 10ms);
  EXPECT_EQ(job.retry.max, 1h);
  EXPECT_EQ(job.on_bad_record, OnBadRecord::skip);
}

TEST_F(Loading, TheCommitIntervalStaysWithinTheDestinationsLimit) {
  EXPECT_EQ(valid(sink_with("commit_interval: 1h")).jobs.at(0).commit_interval, 10min);
}

TEST_F(Loading, ARetryDefaultGivesWayButTwoValuesMustAgree) {
  EXPECT_EQ(valid(sink_with("retry: {initial: 1m}")).jobs.at(0).retry.max, 1min);
  EXPECT_EQ(valid(sink_with("retry: {max: 50ms}")).jobs.at(0).retry.initial, 50ms);
  EXPECT_THAT(mistakes(sink_with("retry: {initial: 5s, max: 1s}")),
              is_only("sinkd.yaml:4: sinks.logs.retry.max: is shorter than retry.initial"));
}

TEST_F(Loading, AllMistakesComeAtOnceInTheFilesOrder) {
  EXPECT_THAT(
      mistakes(bus + R"(sinks:
  logs:
    from: {files: a.log}
    into: {connection: buss, topic: t}
    format: jsno
    Commit-Interval: 1s
    stall_after: soon
    cluster: defualt
  Bad Name: {from: {files: a.log}}
node: a/b
)"),
      ElementsAre(
          "sinkd.yaml:6: sinks.logs.into.connection: unknown connection 'buss'; did you mean "
          "'bus'?",
          "sinkd.yaml:7: sinks.logs.format: unknown value 'jsno'; did you mean 'json'?",
          "sinkd.yaml:8: sinks.logs.Commit-Interval: unknown key; did you mean 'commit_interval'?",
          StartsWith("sinkd.yaml:9: sinks.logs.stall_after: expected a duration"),
          "sinkd.yaml:10: sinks.logs.cluster: unknown cluster 'defualt'; did you mean 'default'?",
          StartsWith("sinkd.yaml:11: sinks.Bad Name.into: is missing"),
          StartsWith("sinkd.yaml:11: sinks.Bad Name: not a valid name"),
          StartsWith("sinkd.yaml:12: node: expected a name")));
}

std::string stream_with(const std::string& keys) {
  std::string text = sink_with(keys);
  return text.replace(text.find("sinks:"), std::string_view("sinks").size(), "streams");
}

TEST_F(Loading, AStreamTakesItsLimitsInEitherSpelling) {
  for (const std::string limits :
       {"{elapsed_time: 1m, number_of_events: 5}", "{elapsedTime: 60, numberOfEvents: 5}"}) {
    const JobPlan job = valid(stream_with("mode: LOAD, limits: " + limits)).jobs.at(0);
    const StreamPlan stream = job.stream.value_or(StreamPlan{});
    EXPECT_EQ(stream.mode, Mode::load);
    EXPECT_EQ(stream.limits, (Limits{.elapsed_time = 1min, .events = 5}));
  }
}

TEST_F(Loading, WhatMakesNoSenseForItsKindOfJobIsRefused) {
  EXPECT_THAT(mistakes(stream_with("")), is_only("sinkd.yaml:", "mode: is missing"));
  EXPECT_THAT(mistakes(stream_with("mode: cdc, limits: {number_of_events: -1}")),
              is_only("sinkd.yaml:", "number_of_events"));
  EXPECT_THAT(mistakes(stream_with("mode: load, snapshot: false")),
              is_only("sinkd.yaml:", "nothing to copy"));
  EXPECT_THAT(mistakes(sink_with("autostart: true")), is_only("sinkd.yaml:", "only to a stream"));
}

TEST_F(Loading, AKeyThatDoesNotExistIsRefusedWithThoseThatDo) {
  EXPECT_THAT(mistakes("tracing: {}"), is_only("sinkd.yaml:1: tracing", "valid here: state_dir, "));
  EXPECT_THAT(mistakes("clusters: {a: {leader: b}}"), is_only("sinkd.yaml:1:", "unknown key"));
}

TEST_F(Loading, AKeyAboutTablesIsRefusedForASourceThatHasNone) {
  for (const std::string key :
       {"key", "debezium", "overrides", "on_schema_change", "on_truncate"}) {
    EXPECT_THAT(mistakes(sink_with(key + ": {}")),
                is_only("sinkd.yaml:4:", key + ": applies only to a database's tables"));
  }
}

TEST_F(Loading, OneMistakeGivesOneMessage) {
  const std::string sinks = "sinks:\n  logs: {" + ends + "}\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"conections: {bus: {type: queue}}\n" + sinks, "did you mean 'connections'?"},
      {"connections: [bus]\n" + sinks, "connections: expected a mapping"},
      {"connections: {bus: queue}\n" + sinks, "connections.bus: expected a mapping"},
      {"connections: {bus: {type: postgres, url: x}}\n" + sinks, "'postgres'; valid here: queue"},
      {"connections: {bus: {address: x}}\n" + sinks, "bus.type: is missing; valid here: queue"},
      {"connections: {bus: {type: queue, adress: x}}\n" + sinks, "did you mean 'address'?"},
      {sinks, "unknown connection 'bus'; none is defined"},
      {bus + "sinks: {logs: text}", "sinks.logs: expected a mapping"},
      {bus + "sinks: {logs: {from: {files: a}, into: }}", "into: has no value"},
      {bus + "sinks: {logs: {from: {files: a}, itno: {}}}", "did you mean 'into'?"},
      {bus + "sinks: {logs: {from: {files: a}, into: {topic: t}}}", "into.connection: is missing"},
      {bus + "sinks: {logs: {from: {files: a}, into: {conection: bus, topic: t}}}",
       "'connection'?"},
      {bus + "sinks: {logs: {from: {files: []}, into: {connection: bus, topic: t}}}", "empty list"},
      {bus + "sinks: {logs: {from: {connection: bus}, into: {connection: bus, topic: t}}}",
       "a connection of type queue cannot be a source"},
      {sink_with("cluster: two") + "cluters: {two: {}}", "did you mean 'clusters'?"},
      {sink_with("cluster: [two]"), "cluster: expected a single value, not a list"},
      {sink_with("retry: {initial: 1m, max: x}"), "retry.max: expected a duration"},
      {"clusters: {Big: {}}", "clusters.Big: not a valid name"},
      {"clusters: {" + std::string(49, 'a') + ": {}}", "not a valid name"},
      {"clusters: {a: {replicas: 65}}", "from 0 to 64, not '65'"},
      {"node: ''", "node: expected a name"},
      {"state_dir:", "state_dir: has no value"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(mistakes(text), is_only("sinkd.yaml:", message)) << text;
  }
}

TEST_F(Loading, TheDigestIgnoresLayoutAndOtherSinks) {
  set_variable("SINKD_TOPIC", "t");
  EXPECT_EQ(
      valid(sink_with("")).jobs.at(0).digest, valid(bus + R"(  unused: {type: queue, address: x}
sinks:
  logs:  # the same
    into:
      topic: ${SINKD_TOPIC}
      connection: 'bus'
    from: {files: [a.log]}
  other: {)" + ends + "}")
                                                  .jobs.at(0)
                                                  .digest);
}

TEST_F(Loading, TheDigestFollowsTheSinksValuesAndItsConnectionsSecret) {
  const std::string sinks = "sinks: {logs: {" + ends + "}}\n";
  const std::string text =
      sinks + "connections: {bus: {type: queue, address: a, password: '${file:pw}'}}";
  write("pw", "old");
  const std::size_t before = valid(text).jobs.at(0).digest;
  write("pw", "new");
  EXPECT_NE(valid(text).jobs.at(0).digest, before);
  EXPECT_NE(valid(sink_with("stall_after: 1s")).jobs.at(0).digest,
            valid(sink_with("stall_after: 2s")).jobs.at(0).digest);
}

TEST_F(Loading, ThousandsOfSinksLoadInTheFilesOrder) {
  std::string text = bus + "x-usual: &usual {" + ends + "}\nsinks:\n";
  for (int number = 5000; number > 0; --number) {
    text += fmt::format("  s{}: {{<<: *usual}}\n", number);
  }
  const std::vector<JobPlan> sinks = valid(text).jobs;
  ASSERT_EQ(sinks.size(), 5000);
  EXPECT_EQ(sinks.front().name, "s5000");
}

TEST_F(Loading, AFloodOfMistakesIsCutShort) {
  std::string text;
  for (int number = 0; number < 2000; ++number) {
    text += fmt::format("k{}: 1\n", number);
  }
  const Mistakes found = mistakes(text);
  EXPECT_THAT(found, SizeIs(1001));
  EXPECT_THAT(found.back(), HasSubstr("more than 1000 mistakes"));
}

}  // namespace
}  // namespace sinkd::config
