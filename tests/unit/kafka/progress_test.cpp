#include <gmock/gmock.h>

#include <fstream>
#include <string>

#include "connectors/kafka/progress_record.hpp"
#include "connectors/kafka/progress_topic.hpp"

namespace sinkd::kafka {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

TEST(ProgressRecords, ThoseOfVersion1AreStillRead) {
  std::ifstream fixture("tests/unit/kafka/progress_v1.tsv");
  Progress values;
  for (std::string key, value; std::getline(fixture, key, '\t') && std::getline(fixture, value);) {
    const ProgressRecordKey parts = split_progress_record_key(key).value();
    EXPECT_EQ(parts.job, "sinkd-web.node-1");
    values[std::string(parts.entry)] = value;
  }
  EXPECT_THAT(decode_progress(values, "job").value(),
              ElementsAre(Pair("destination/topic_id/logs", "v2 is only text here"),
                          Pair("owner", "node-1"), Pair("source/a/b", "4096 /var/log/my app.log")));
}

TEST(ProgressRecords, WhatIsWrittenIsReadBack) {
  const std::string key = progress_record_key("job", "a/b");
  EXPECT_EQ(split_progress_record_key(key).value().entry, "a/b");
  EXPECT_THAT(decode_progress({{"a/b", progress_record_value(" é ")}}, "job").value(),
              ElementsAre(Pair("a/b", " é ")));
}

TEST(ProgressRecords, ANewerVersionIsRefused) {
  const Error error = decode_progress({{"owner", "v12 x"}}, "job").error();
  EXPECT_THAT(error.cause, HasSubstr("'job/owner' has format version 12"));
  EXPECT_EQ(error.recovery, Recovery::needs_operator);
}

TEST(ProgressRecords, AStrangersValueUnderOurKeyIsKeptEmptyForTheSealToFind) {
  for (const char* value : {"", "v", "v1", "v1x", "v-1 x", "{}", "v99999999999 x"}) {
    EXPECT_EQ(decode_progress({{"owner", value}}, "job").value(), (Progress{{"owner", ""}}));
  }
}

Result<Findings> review(std::optional<Config> config, int partitions = 1) {
  return review_progress_topic(
      {}, {.state = {.name = "p", .partitions = partitions}, .config = std::move(config)});
}

TEST(ProgressTopic, TheOneThatSinkdCreatesPassesItsOwnReview) {
  Config config = progress_layout({}, {}).config;
  config["retention.ms"] = "604800000";
  EXPECT_THAT(review(config).value(), IsEmpty());
}

TEST(ProgressTopic, ItHasThreeReplicasWhereThereAreTheBrokers) {
  EXPECT_EQ(progress_layout({}, {.brokers = {1}}).replication_factor, 1);
  EXPECT_EQ(progress_layout({}, {.brokers = {1, 2, 3, 4}}).replication_factor, 3);
}

TEST(ProgressTopic, SettingsThatWouldLoseProgressAreRefused) {
  EXPECT_FALSE(review(Config{{"cleanup.policy", "compact"}}, 2));
  EXPECT_FALSE(review(Config{{"cleanup.policy", "compact,delete"}, {"retention.ms", "1000"}}));
  EXPECT_FALSE(review(
      Config{{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "0"}}));
}

TEST(ProgressTopic, SettingsThatOnlySlowItOrCannotBeSeenGetAWarning) {
  EXPECT_THAT(review(Config{{"cleanup.policy", "delete"}, {"retention.ms", "-1"}}).value(),
              ElementsAre(Field(&Finding::text, HasSubstr("not compacted"))));
  EXPECT_THAT(review(std::nullopt).value(),
              ElementsAre(Field(&Finding::text, HasSubstr("DescribeConfigs"))));
}

TEST(Replicas, AShortageIsNamed) {
  const Config two{{"min.insync.replicas", "2"}};
  EXPECT_FALSE(replica_shortage({.name = "t", .fewest_in_sync = 2}, two));
  EXPECT_THAT(replica_shortage({.name = "t", .fewest_in_sync = 1}, two).value().cause,
              HasSubstr("too few replicas in sync: 1"));
  EXPECT_THAT(replica_shortage({.name = "t", .leaderless = true}, two).value().cause,
              HasSubstr("no leader"));
}

}  // namespace
}  // namespace sinkd::kafka
