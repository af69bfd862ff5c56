#include "connectors/kafka/queue_budget.hpp"

#include <algorithm>

namespace sinkd::kafka {

bool QueueBudget::make_room(std::size_t bytes, Instant now) {
  constexpr Duration period{500};
  if (now - period_start_ >= period) {
    delivered_before_ = now - period_start_ < 2 * period ? delivered_ : 0;
    delivered_ = 0;
    period_start_ = now;
  }
  const std::size_t needed = queued_ + bytes;
  if (needed > std::clamp(delivered_ + delivered_before_, unleased_bytes, most_bytes)) {
    return queued_ == 0;
  }
  while (room() < needed) {
    auto lease = memory_.try_lease(lease_bytes);
    if (!lease) {
      return queued_ == 0;
    }
    leases_.push_back(std::move(lease));
  }
  return true;
}

void QueueBudget::trim() {
  while (!leases_.empty() && room() - lease_bytes >= queued_) {
    leases_.pop_back();
  }
}

}  // namespace sinkd::kafka
