#include <gtest/gtest.h>

#include "core/model/text.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz {

void PrintTo(const Target& target, std::ostream* out) {
  *out << target.name;
}

namespace {

class FuzzTarget : public testing::TestWithParam<Target> {};

/// From a seed that the parser refuses, a fuzzer would see little of it.
TEST_P(FuzzTarget, AcceptsEachOfItsSeeds) {
  const Inputs seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    EXPECT_TRUE(GetParam().run(seed)) << printable(seed);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::ValuesIn(targets()));

}  // namespace
}  // namespace sinkd::fuzz
