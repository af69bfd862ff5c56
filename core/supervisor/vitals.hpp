#pragma once

#include "core/supervisor/rate.hpp"
#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// What any job tells of its source and its flow, whatever its lifecycle.
class Vitals {
 public:
  Vitals(Surroundings& around, std::string name);

  /// As of the last second.
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] double messages_per_second() const { return rate_.per_second(around_.loop.now()); }

  void tended(const Result<Health>& report);
  void forget_copies() { health_.copies.clear(); }
  void flowed(std::uint64_t messages) { rate_.add(around_.loop.now(), messages); }
  void flow_stopped() { rate_ = {}; }
  void rejected(Rejection rejection);

 private:
  Surroundings& around_;
  std::string name_;
  Log log_;
  Health health_;
  Rate rate_;
};

}  // namespace sinkd
