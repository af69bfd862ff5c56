#pragma once

#include "core/supervisor/rate.hpp"
#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// What a sink tells the world: keeps its record, and sends each change to the history and the log.
class SinkReport {
 public:
  SinkReport(Surroundings& around, SinkRecord record);

  [[nodiscard]] const SinkRecord& record() const { return record_; }
  /// As of the last second.
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] double messages_per_second() const { return rate_.per_second(around_.loop.now()); }

  void describe(const JobPlan& plan, const JobContext& context);
  /// A dataflow that starts has new counters.
  void transition(const Step& step, std::optional<WallTime> next_retry_at);
  void hydrated(bool hydrated);
  void staged(Volume volume);
  void committed(Volume volume);
  void rejected(Rejection rejection);
  void tended(const Result<Health>& report);

 private:
  void log_transition(const SinkState& next) const;
  void publish() { around_.membership.publish(record_); }

  Surroundings& around_;
  SinkRecord record_;
  Log log_;
  Health health_;
  Rate rate_;
};

}  // namespace sinkd
