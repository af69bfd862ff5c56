#pragma once

#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// What a stream tells the world: keeps the record of its last run, and sends each change to the
/// history and the log.
class StreamReport {
 public:
  StreamReport(Surroundings& around, StreamRecord record);

  /// Its `elapsed` is as of the last change.
  [[nodiscard]] const StreamRecord& record() const { return record_; }
  [[nodiscard]] Duration elapsed() const;

  void join_configuration(bool is_new);
  void describe(const JobPlan& plan, const JobContext& context);
  /// It has committed there. Until then, `release` must look where it did so last.
  void settle_in(Footprint footprint);
  /// Files the last run away, if there was one. The new one is told of by the transition to come.
  void begin_run(std::uint64_t number, bool fresh);
  /// `replica` counts only while it is running.
  void transition(const StreamState& next, const std::string& replica);
  /// Applies `cut_off`.
  void halt_at_once(Halt halt);
  void leave_configuration();
  /// Copies its keeper's record. `new_number` is called if that is of another run.
  void mirror(StreamRecord theirs, const std::function<std::uint64_t()>& new_number);
  /// It is not known to be running any more. That is no fact for the history.
  void presume(Agent by);

  /// What the destination has committed overrules what was remembered.
  void read(const Ledger& ledger);
  void count(const Tally& more);
  void hydrated(bool hydrated);
  void tended(const Health& health);
  void publish();

 private:
  void file_run();
  void log_transition(const StreamState& last) const;

  Surroundings& around_;
  StreamRecord record_;
  Log log_;
  WallTime last_row_at_ = record_.state.since;
  std::optional<Instant> timed_from_;  ///< While it is running here.
};

}  // namespace sinkd
