#pragma once

#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// What a sink tells the world: keeps its record, and sends each change to the history and the log.
class SinkReport {
 public:
  SinkReport(Surroundings& around, SinkRecord record);

  [[nodiscard]] const SinkRecord& record() const { return record_; }

  void describe(const JobPlan& plan, const JobContext& context);
  /// A dataflow that starts has new counters.
  void transition(const Step& step, std::optional<WallTime> next_retry_at);
  /// Copies its keeper's record.
  void mirror(SinkRecord theirs);
  /// It is not known to be running any more. That is no fact for the history.
  void presume(Pause reason);
  void hydrated(bool hydrated);
  void staged(Volume volume);
  void committed(Volume volume);
  void tended(const Health& health);

 private:
  /// Moves to `next`, and sends that to the history and the log.
  void enter(const SinkState& next);
  void append(SinkState row);
  void log_transition(const SinkState& next) const;
  void publish() { around_.journal.remember(record_); }

  Surroundings& around_;
  SinkRecord record_;
  Log log_;
  WallTime last_row_at_ = record_.state.since;
  std::string presumed_gone_;  ///< The replica that `presume` took away.
};

}  // namespace sinkd
