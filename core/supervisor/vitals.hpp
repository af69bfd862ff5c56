#pragma once

#include <deque>

#include "core/supervisor/rate.hpp"
#include "core/supervisor/surroundings.hpp"
#include "core/supervisor/totals.hpp"

namespace sinkd {

/// What any job tells of its source and its flow, whatever its lifecycle. It counts for as long as
/// the job is configured in this daemon.
class Vitals {
 public:
  Vitals(Surroundings& around, std::string name);

  /// As of the last second.
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] double messages_per_second() const { return rate_.per_second(around_.loop.now()); }
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] Totals& totals() { return totals_; }
  [[nodiscard]] const Upkeep& upkeep() const { return upkeep_; }
  [[nodiscard]] std::uint64_t errors() const { return errors_; }
  [[nodiscard]] std::uint64_t lost_bytes() const { return lost_bytes_; }
  [[nodiscard]] std::optional<WallTime> committed_at() const { return committed_at_; }
  /// See DataflowObserver::caught_up.
  [[nodiscard]] std::optional<WallTime> caught_up_at() const { return caught_up_at_; }

  /// A loss that has been reported before is left out.
  void tended(const Result<Health>& report);
  /// Its files are let go, but a database goes on holding its log.
  void source_retired() { health_ = {.held_wal_bytes = health_.held_wal_bytes}; }
  /// Another daemon answers for all of it now.
  void handed_over() {
    health_ = {};
    rate_ = {};
  }
  void forget_copies() { health_.copies.clear(); }
  void flowed(std::uint64_t messages) { rate_.add(around_.loop.now(), messages); }
  void flow_stopped() { rate_ = {}; }
  void rejected(Rejection rejection);
  void committed();
  void caught_up(WallTime as_of) { caught_up_at_ = as_of; }
  void failed() { ++errors_; }

 private:
  void lost(const Loss& loss);

  Surroundings& around_;
  std::string name_;
  Log log_;
  Health health_;
  Rate rate_;
  Totals totals_;
  Upkeep upkeep_;
  std::uint64_t errors_ = 0;
  std::uint64_t lost_bytes_ = 0;
  std::set<std::string> loss_ids_;  ///< Of the latest losses.
  std::deque<std::set<std::string>::iterator> losses_by_age_;
  std::optional<WallTime> committed_at_;
  std::optional<WallTime> caught_up_at_;
};

}  // namespace sinkd
