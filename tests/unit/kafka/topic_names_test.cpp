#include "connectors/kafka/topic_names.hpp"

#include <gmock/gmock.h>

namespace sinkd::kafka {
namespace {

using config::TablePattern;
using testing::HasSubstr;

class Naming : public testing::Test {
 protected:
  /// Or the error.
  std::string topic_of(const std::string& table, const std::string& schema = "public") {
    const auto name = names.of({.schema = schema, .name = table});
    return name ? *name : name.error().cause;
  }

  Connection connection;
  Target target{.topic = {.name = "shop.{schema}.{table}"}};
  TopicNames names{connection, target};
};

TEST_F(Naming, WhatATopicCannotHaveBecomesAnUnderscoreAsInDebezium) {
  EXPECT_EQ(topic_of("Odd é-x.1", "a b"), "shop.a_b.Odd__-x.1");
  EXPECT_EQ(topic_of("😀"), "shop.public.__");
}

TEST_F(Naming, ANameIsNotExpandedAgain) {
  EXPECT_EQ(topic_of("t", "{table}"), "shop._table_.t");
}

TEST_F(Naming, OnlyTheFirstMatchingOverrideCounts) {
  target.overrides = {{.tables = TablePattern::glob("keep")},
                      {.tables = TablePattern::glob("*"), .topic = "x.{table}"}};
  EXPECT_EQ(topic_of("keep"), "shop.public.keep");
  EXPECT_EQ(topic_of("other"), "x.other");
}

TEST_F(Naming, TablesShareATopicOnlyOnPurpose) {
  target.topic.name = "{table}";
  EXPECT_EQ(topic_of("café", "one"), "caf_");
  EXPECT_EQ(topic_of("café", "two"), "caf_");
  EXPECT_THAT(topic_of("cafè"), HasSubstr("like table 'one.café'"));
}

TEST_F(Naming, ATableCannotLandInATopicThatIsNotForData) {
  target.topic.name = "{table}";
  EXPECT_THAT(topic_of("_sinkd_progress"), HasSubstr("not for data"));
  EXPECT_THAT(topic_of("__consumer_offsets"), HasSubstr("not for data"));
  EXPECT_THAT(topic_of(".."), HasSubstr("not a legal name"));
  EXPECT_THAT(topic_of(std::string(250, 'x')), HasSubstr("not a legal name"));
}

}  // namespace
}  // namespace sinkd::kafka
