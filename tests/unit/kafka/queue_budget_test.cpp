#include "connectors/kafka/queue_budget.hpp"

#include <gtest/gtest.h>

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t chunk = 64 << 10;
constexpr std::size_t all_memory = 24 << 20;

class ProducerQueue : public testing::Test {
 protected:
  /// Queues until there is no room, and says how much is queued then.
  std::size_t fill() {
    while (queue.make_room(chunk, now)) {
      queue.on_queued(chunk);
    }
    return queue.queued();
  }
  void drain() {
    queue.on_delivered(queue.queued());
    queue.trim();
  }
  void deliver_quickly() {
    for (int round = 0; round < 12; ++round) {
      fill();
      drain();
    }
  }

  MemoryBudget memory{all_memory};
  QueueBudget queue{memory};
  Instant now = Instant() + 1h;
};

TEST_F(ProducerQueue, ItStartsSmallAndGrowsToItsLimitWhileDeliveriesAreQuick) {
  EXPECT_EQ(fill(), QueueBudget::unleased_bytes);
  deliver_quickly();
  EXPECT_EQ(fill(), QueueBudget::most_bytes);
  EXPECT_FALSE(memory.try_lease(all_memory - QueueBudget::most_bytes + QueueBudget::lease_bytes));
}

TEST_F(ProducerQueue, ItStaysSmallOverASlowLink) {
  for (int round = 0; round < 12; ++round) {
    EXPECT_EQ(fill(), QueueBudget::unleased_bytes);
    drain();
    now += 2s;
  }
}

TEST_F(ProducerQueue, ItStaysSmallButMovingWhenOthersHoldAllTheMemory) {
  const auto others = memory.try_lease(all_memory);
  deliver_quickly();
  EXPECT_EQ(fill(), QueueBudget::unleased_bytes);
}

TEST_F(ProducerQueue, ItsLeasesGoBackWhenItDrains) {
  deliver_quickly();
  EXPECT_TRUE(memory.try_lease(all_memory));
}

TEST_F(ProducerQueue, ARecordLargerThanAnyLimitGoesAlone) {
  EXPECT_TRUE(queue.make_room(2 * all_memory, now));
  queue.on_queued(1);
  EXPECT_FALSE(queue.make_room(2 * all_memory, now));
}

}  // namespace
}  // namespace sinkd::kafka
