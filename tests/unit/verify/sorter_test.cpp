#include "core/verify/sorter.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace sinkd::verify {
namespace {

using Sorted = std::vector<std::pair<Rank, std::string>>;

Sorted all_of(Sorter& sorter) {
  Sorted records;
  for (sorter.rewind(); !sorter.ended(); sorter.advance()) {
    records.emplace_back(sorter.rank(), sorter.payload());
  }
  return records;
}

TEST(Sorter, GivesEveryRecordByRankWhateverItsMemory) {
  for (const std::size_t run_bytes : {1 << 10, 100 << 10, 8 << 20}) {
    std::mt19937_64 random(run_bytes);
    Sorter sorter({.folder = testing::TempDir(), .run_bytes = run_bytes, .fan_in = 3});
    Sorted added;
    for (std::uint64_t count = 0; count < 3000; ++count) {
      const std::size_t size = count % 500 == 0 ? 100'000 : random() % 60;
      added.emplace_back(Rank{.key = random() % 100, .tie = random() % 2, .order = count},
                         std::to_string(count) + std::string(size, 'x'));
      sorter.add(added.back().first, {added.back().second});
    }
    std::ranges::sort(added);

    EXPECT_TRUE(all_of(sorter) == added) << run_bytes;
    EXPECT_TRUE(all_of(sorter) == added) << "read again";
    EXPECT_TRUE(sorter.status());
  }
}

TEST(Sorter, WithNoDiskItSaysSoAndGivesNothing) {
  Sorter sorter({.folder = "/nowhere", .run_bytes = 1 << 10});
  sorter.add({.key = 1}, {std::string(1 << 20, 'x')});
  sorter.add({.key = 2}, {});

  EXPECT_THAT(all_of(sorter), testing::IsEmpty());
  ASSERT_FALSE(sorter.status());
  EXPECT_THAT(sorter.status().error().cause, testing::HasSubstr("a temporary file in /nowhere"));
}

}  // namespace
}  // namespace sinkd::verify
