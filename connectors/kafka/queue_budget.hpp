#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/model/memory_budget.hpp"
#include "core/model/time.hpp"

namespace sinkd::kafka {

/// Bounds the memory of the records that a producer has queued. A little is always allowed. More
/// is leased from the daemon's budget, and only as much as the broker has lately taken in a second:
/// over a slow link, a long queue could not be flushed before its transaction times out.
class QueueBudget {
 public:
  static constexpr std::size_t unleased_bytes = 192 << 10;
  static constexpr std::size_t lease_bytes = 256 << 10;
  static constexpr std::size_t most_bytes = 8 << 20;

  explicit QueueBudget(MemoryBudget memory) : memory_(std::move(memory)) {}

  /// Whether this much more may be queued now. An empty queue takes anything.
  [[nodiscard]] bool make_room(std::size_t bytes, Instant now);
  void on_queued(std::size_t bytes) { queued_ += bytes; }
  void on_delivered(std::size_t bytes) {
    queued_ -= bytes;
    delivered_ += bytes;
  }
  /// Gives back the leases that what is queued does not need.
  void trim();

  [[nodiscard]] std::size_t queued() const { return queued_; }

 private:
  [[nodiscard]] std::size_t room() const { return unleased_bytes + (leases_.size() * lease_bytes); }

  MemoryBudget memory_;
  std::vector<std::unique_ptr<MemoryBudget::Lease>> leases_;
  std::size_t queued_ = 0;
  Instant period_start_;
  std::size_t delivered_ = 0;         ///< In this half second,
  std::size_t delivered_before_ = 0;  ///< and in the one before.
};

}  // namespace sinkd::kafka
