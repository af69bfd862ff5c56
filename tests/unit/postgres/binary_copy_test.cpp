#include "connectors/postgres/destination/binary_copy.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace sinkd::postgres::into {
namespace {

/// In hexadecimal; empty if the value is left to the text format.
std::string binary_of(Type type, std::string_view target, std::string_view text) {
  std::string bytes;
  const bool is_plain = binary_form({.type = type}, target)(bytes, text);
  const std::vector<unsigned char> numbers(bytes.begin(), bytes.end());
  return is_plain ? fmt::format("{:02x}", fmt::join(numbers, "")) : "";
}

TEST(BinaryCopy, CommonValuesHaveABinaryForm) {
  EXPECT_EQ(binary_of(Type::timestamp, "timestamp with time zone", "2000-01-01 00:00:00.000256+00"),
            "0000000000000100");
  EXPECT_EQ(binary_of(Type::date, "date", "1999-12-31"), "ffffffff");
  EXPECT_EQ(binary_of(Type::decimal, "numeric", "-10001.5"), "0003000140000001000100011388");
}

TEST(BinaryCopy, RareValuesAndOtherTypesAreLeftToText) {
  EXPECT_EQ(binary_of(Type::date, "date", "infinity"), "");
  EXPECT_EQ(binary_of(Type::decimal, "numeric", "-Infinity"), "");
  EXPECT_EQ(binary_form({.type = Type::int32}, "bigint"), nullptr);
}

TEST(BinaryCopy, HalfAByteOfHexadecimalIsLeftForTheServerToRefuse) {
  EXPECT_EQ(binary_of(Type::uuid, "uuid", "3e11-f"), "");
  EXPECT_EQ(binary_of(Type::bytes, "bytea", "\\x00f"), "");
}

}  // namespace
}  // namespace sinkd::postgres::into
