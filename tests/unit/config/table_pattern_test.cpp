#include "config/table_pattern.hpp"

#include <gtest/gtest.h>

namespace sinkd::config {
namespace {

TEST(TablePattern, ANameWithNoSchemaIsInPublicAndItsLetterCaseCounts) {
  const auto pattern = TablePattern::exact("Order Lines");
  EXPECT_TRUE(pattern.matches("public", "Order Lines"));
  EXPECT_FALSE(pattern.matches("public", "order lines"));
  EXPECT_FALSE(pattern.matches("archive", "Order Lines"));
}

TEST(TablePattern, AStarStaysWithinItsPartAndAQuestionMarkIsOneCharacter) {
  EXPECT_TRUE(TablePattern::glob("*.a*b*c").matches("any", "abbcbc"));
  EXPECT_FALSE(TablePattern::glob("*.a*b*c").matches("any", "abcb"));
  EXPECT_FALSE(TablePattern::glob("*").matches("other", "orders"));
  EXPECT_TRUE(TablePattern::glob("caf?").matches("public", "café"));
  EXPECT_FALSE(TablePattern::glob("caf??").matches("public", "café"));
}

TEST(TablePattern, AFilterWithNoSchemaHoldsInAll) {
  EXPECT_TRUE(TablePattern::filter("*secret*").matches("billing", "secret_keys"));
  EXPECT_FALSE(TablePattern::filter("public.*secret*").matches("billing", "secret_keys"));
}

TEST(TablePattern, AQuotedPartIsTakenAsItStands) {
  const auto pattern = TablePattern::glob(R"("v1.2"."a""*")");
  EXPECT_TRUE(pattern.literal());
  EXPECT_TRUE(pattern.matches("v1.2", "a\"*"));
  EXPECT_FALSE(pattern.matches("v1.2", "a\"b"));
}

TEST(TablePattern, AnEmptyPartIsIncomplete) {
  for (const char* text : {"", ".orders", "public.", "\"\".a"}) {
    EXPECT_FALSE(TablePattern::glob(text).complete()) << text;
  }
}

}  // namespace
}  // namespace sinkd::config
