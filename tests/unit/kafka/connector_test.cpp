#include "connectors/kafka/connector.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "config/configuration.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::UnorderedElementsAre;

class KafkaKeys : public testing::Test {
 protected:
  ~KafkaKeys() override { std::filesystem::remove(file); }

  /// Each member is the inside of a mapping. The connection is on line 2, and the sink on line 4.
  std::expected<config::Configuration, config::Mistakes> load() const {
    std::ofstream(file) << fmt::format(
        "connections:\n  k: {{type: kafka, {}, properties: {{{}}}}}\n"
        "sinks:\n  web: {{from: {{}}, into: {{connection: k, {}}}, {}}}\n",
        connection, properties, into, sink);
    const auto plan_source = [this](const config::JobEntry&) { return source; };
    return config::load(file, {.by_type = {{"kafka", kafka::connection}},
                               .without_connection = {.source = plan_source}});
  }
  config::Mistakes mistakes() const {
    const auto loaded = load();
    return loaded ? config::Mistakes{} : loaded.error();
  }
  DestinationPlan plan() const { return load().value().jobs.at(0).destination; }

  std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("sinkd-kafka-{}.yaml", getpid());
  std::string connection = "brokers: 'one:9092'";
  std::string properties;
  std::string into = "topic: logs";
  std::string sink;
  SourcePlan source{.system = "file", .default_commit_interval = 1s};
};

class TableKeys : public KafkaKeys {
 protected:
  TableKeys() { source = {.system = "postgres", .has_tables = true}; }
};

TEST_F(KafkaKeys, TheTopicAndTheFormatAreFixedOnceThereIsProgress) {
  EXPECT_THAT(plan().fixed, ElementsAre(Pair("envelope", "append"), Pair("format", "json"),
                                        Pair("topic", "logs")));
  EXPECT_EQ(plan().id_prefix, "sinkd-");
  sink = "format: TEXT";
  EXPECT_THAT(plan().fixed, Contains(Pair("format", "text")));
}

TEST_F(KafkaKeys, WhatOnlyTablesHaveIsRefusedForLines) {
  into = "topic: '{table}'";
  sink = "envelope: upsert";
  EXPECT_THAT(mistakes(), UnorderedElementsAre(HasSubstr("topic"), HasSubstr("envelope")));
}

TEST_F(KafkaKeys, AvroNeedsARegistry) {
  sink = "format: avro";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("schema_registry")));
  connection += ", schema_registry: {url: 'https://r/', username: u, password: registry-secret}";
  EXPECT_THAT(load().value().secrets, ElementsAre("registry-secret"));
}

TEST_F(KafkaKeys, ARegistryIsOneHttpAddressWithNoLoginInIt) {
  for (const char* bad : {"r:8081", "ftp://r", "http://", "http://a,http://b", "http://u:hush@r"}) {
    connection = fmt::format("brokers: a, schema_registry: {{url: '{}'}}", bad);
    EXPECT_THAT(mistakes(), ElementsAre(AllOf(HasSubstr("url"), Not(HasSubstr("hush"))))) << bad;
  }
}

TEST_F(TableKeys, TheEnvelopeIsDebeziumsUnlessTheFormatIsText) {
  EXPECT_THAT(plan().fixed, Contains(Pair("envelope", "debezium")));
  sink = "format: text";
  EXPECT_THAT(plan().fixed, Contains(Pair("envelope", "append")));
  sink += ", envelope: debezium";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("cannot be written as text")));
}

TEST_F(TableKeys, AQueryIsAppendedAndNeedsAKey) {
  source.is_query = true;
  EXPECT_THAT(plan().fixed, Contains(Pair("envelope", "append")));
  source.provisional = true;
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("unique columns in `key`")));
}

TEST_F(TableKeys, TheKeysOfOtherDestinationsAreRefused) {
  sink = "csv: {escape_formulas: true}, overrides: {a: {table: b}}";
  EXPECT_THAT(mistakes(), UnorderedElementsAre(HasSubstr("csv"), HasSubstr("a.table")));
}

TEST_F(TableKeys, ATakeOverMustSpellOutWhereOurDefaultsAreNotDebeziums) {
  source.takes_over = true;
  EXPECT_THAT(mistakes(),
              UnorderedElementsAre(HasSubstr("debezium.name"), HasSubstr("debezium.decimals"),
                                   HasSubstr("debezium.schemas"), HasSubstr("on_truncate")));
  sink = "on_truncate: ignore, debezium: {name: shop, decimals: precise, schemas: true}";
  EXPECT_THAT(mistakes(), IsEmpty());
  sink = "envelope: append";
  EXPECT_THAT(mistakes(), IsEmpty());
}

TEST_F(TableKeys, AChoiceThatTheEnvelopeWouldIgnoreIsRefused) {
  sink = "envelope: upsert, debezium: {tombstones: false}";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("only to the debezium envelope")));
}

TEST_F(TableKeys, ATopicMayNameOnlyTheSchemaAndTheTable) {
  into = "topic: '{database}.{table}'";
  sink = "overrides: {a: {topic: 'a b'}, b: {topic: _sinkd_progress}}";
  EXPECT_THAT(mistakes(), UnorderedElementsAre(HasSubstr("into.topic"), HasSubstr("a.topic"),
                                               HasSubstr("progress topic")));
}

TEST_F(TableKeys, TheAclsCoverEveryTopicThatATableCouldGet) {
  into = "topic: 'shop.{schema}.{table}'";
  sink = "overrides: {a: {topic: special}, b: {topic: '{table}'}}";
  EXPECT_THAT(plan().notes.at(0).hints,
              AllOf(Contains(EndsWith("--topic shop. --resource-pattern-type prefixed")),
                    Contains(EndsWith("--topic special")), Contains(EndsWith("--topic '*'"))));
}

TEST_F(KafkaKeys, CommitsComeOftenEnoughForTheTransactionTimeOut) {
  EXPECT_LT(plan().longest_commit_interval + 10s, 15min);
  properties = "transaction.timeout.ms: 4000";
  EXPECT_EQ(plan().longest_commit_interval, 2s);
}

TEST_F(KafkaKeys, BrokersAreHostsWithPorts) {
  for (const char* good : {"a", "[a:1, 'b:2']", "'a:1, b:2'", "'[::1]:9092'", "'SSL://a:1'"}) {
    connection = fmt::format("brokers: {}", good);
    EXPECT_THAT(mistakes(), IsEmpty()) << good;
  }
  for (const char* bad : {"[]", "''", "'a:'", "':1'", "'a:x'", "'a:65536'", "'a:1,'", "'a b'"}) {
    connection = fmt::format("brokers: {}", bad);
    EXPECT_THAT(mistakes(), ElementsAre(HasSubstr(":2: connections.k.brokers"))) << bad;
  }
}

TEST_F(KafkaKeys, AnIllegalTopicNameIsRefused) {
  for (const std::string& bad : {std::string("a b"), std::string(".."), std::string(250, 'x')}) {
    into = fmt::format("topic: '{}'", bad);
    EXPECT_THAT(mistakes(), ElementsAre(AllOf(HasSubstr(":4:"), HasSubstr("not a legal name"))));
  }
}

TEST_F(KafkaKeys, TheDataTopicMayNotBeTheProgressTopic) {
  connection += ", progress_topic: logs";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("the connection's progress topic")));
}

TEST_F(KafkaKeys, AMisspeltPropertyIsGivenItsNearestName) {
  properties = "security.protocl: ssl, lingr.ms: 5, sasl.pasword: x";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("'security.protocol'"), HasSubstr("'linger.ms'"),
                                      HasSubstr("'sasl.password'")));
}

TEST_F(KafkaKeys, AValueThatLibrdkafkaRefusesIsAMistake) {
  properties = "security.protocol: tls";
  EXPECT_THAT(mistakes(), ElementsAre(AllOf(HasSubstr(":2:"), HasSubstr("Invalid value"))));
}

TEST_F(KafkaKeys, APropertyThatWouldBreakThePromiseIsRefusedUnderEachOfItsNames) {
  for (const char* bad :
       {"acks: 1", "request.required.acks: 0", "topic.acks: 1", "enable.idempotence: false",
        "transactional.id: mine", "isolation.level: read_uncommitted", "retries: 0",
        "max.in.flight: 6", "allow.auto.create.topics: true", "bootstrap.servers: other",
        "partitioner: random", "auto.commit.enable: true", "topic.blacklist: x", "group.id: g",
        "test.mock.num.brokers: 1"}) {
    properties = bad;
    EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("would break exactly-once"))) << bad;
  }
}

TEST_F(KafkaKeys, APropertyThatOnlyRestatesThePromiseIsAccepted) {
  properties =
      "acks: all, enable.idempotence: TRUE, max.in.flight: 1, isolation.level: read_committed, "
      "retries: 9, linger.ms: 20, topic.metadata.refresh.interval.ms: 1000";
  EXPECT_THAT(mistakes(), IsEmpty());
}

TEST_F(KafkaKeys, APropertyCannotBeSetUnderTwoNames) {
  properties = "linger.ms: 1, queue.buffering.max.ms: 2";
  EXPECT_THAT(mistakes(), ElementsAre(HasSubstr("set twice")));
}

TEST_F(KafkaKeys, PasswordsAndKeysAreSecrets) {
  properties =
      "sasl.username: alice, sasl.password: first-secret, ssl.key.password: second-secret, "
      "ssl.key.pem: third-secret";
  EXPECT_THAT(load().value().secrets,
              UnorderedElementsAre("first-secret", "second-secret", "third-secret"));
}

TEST_F(KafkaKeys, TheAclsAreCommandsForThisUserAndTheseNames) {
  connection += ", create_topics: false, id_prefix: prod-";
  properties = "sasl.username: o'neil";
  const std::string add =
      R"(kafka-acls.sh --bootstrap-server one:9092 --add --allow-principal 'User:o'\''neil' )";
  const Findings notes = plan().notes;
  ASSERT_EQ(notes.size(), 1);
  EXPECT_THAT(
      notes[0].hints,
      ElementsAre(
          add + "--operation Write --operation DescribeConfigs --topic logs",
          add + "--operation Read --operation Write --operation DescribeConfigs --topic "
                "_sinkd_progress",
          add + "--operation Write --transactional-id prod-web --resource-pattern-type prefixed"));
}

}  // namespace
}  // namespace sinkd::kafka
