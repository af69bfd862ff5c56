#include <cstdlib>

#include "tests/unit/simulation/scenario.hpp"

namespace sinkd::simulation {
namespace {

/// Each is a test of its own, so that they share the cores.
constexpr std::uint64_t parts = 4;

std::optional<std::uint64_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? std::nullopt : std::optional(std::stoull(text));
}

class Simulation : public testing::TestWithParam<std::uint64_t> {};

TEST_P(Simulation, KeepsEveryPromise) {
  const std::optional<std::uint64_t> chosen = number_in("SINKD_SEED");
  const std::uint64_t last = chosen.value_or(number_in("SINKD_SEEDS").value_or(2000));
  for (std::uint64_t seed = chosen.value_or(1) + GetParam(); seed <= last; seed += parts) {
    fmt::print(stderr, "{} ", seed);  // The last one is that of a crash.
    const std::string violation = Scenario(seed, chosen.has_value()).play();
    EXPECT_TRUE(violation.empty()) << fmt::format(
        "Seed {0}: {1}\nFor its story: SINKD_SEED={0} scripts/test unit -R Simulation", seed,
        violation);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, testing::Range<std::uint64_t>(0, parts));

}  // namespace
}  // namespace sinkd::simulation
