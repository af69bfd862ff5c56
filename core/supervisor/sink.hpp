#pragma once

#include "core/supervisor/attempt.hpp"
#include "core/supervisor/sink_report.hpp"
#include "core/supervisor/tended_source.hpp"

namespace sinkd {

/// A job that runs for ever: feeds events to the sink lifecycle, and carries out its effects.
class Sink final : private DataflowObserver {
 public:
  using Done = std::move_only_function<void(Result<>)>;

  /// How long a pause, a restart or a drop waits for what has been read to be committed.
  static constexpr Duration command_grace = std::chrono::seconds(1);

  /// It does nothing until it is assigned. `record` is new, or what an earlier daemon left.
  Sink(Surroundings& around, SinkRecord record, JobPlan plan);

  [[nodiscard]] const SinkReport& report() const { return report_; }
  [[nodiscard]] const SinkRecord& record() const { return report_.record(); }
  [[nodiscard]] const JobPlan& plan() const { return job_->plan; }
  /// What slow work it is at, or nothing.
  [[nodiscard]] std::string activity() const;
  /// A record is in its way, which `skip` would reject.
  [[nodiscard]] bool blocked() const { return job_->hindsight.blocker && record().state.placed(); }
  /// No attempt is winding down, so the last command's effect is in force.
  [[nodiscard]] bool settled() const { return !attempt_ || !attempt_->ending(); }

  void assign(const Assignment& assignment);
  /// Takes effect with the assignment that follows.
  void replan(JobPlan plan);
  void restart();
  void drop() { dispatch(event::Dropped{}); }
  void stop_with_daemon(Duration grace);
  /// Rejects the record that blocks it. Done once that is committed.
  void skip(Done done);
  /// Replaces its progress, running or not. Done once the source is open at its new start.
  void reset(Reset what, Done done);

  /// The condition is tested after each change, so it misses no passing state.
  void when(Waiters::Condition condition, Duration timeout, Waiters::Answer answer);
  /// Forces a commit. The condition holds once all that the source has now is committed.
  Waiters::Condition catch_up();

 private:
  struct Resetting {
    Reset what;
    Done done;
    bool committed = false;
  };

  void dispatch(const SinkEvent& event, Duration grace = command_grace);
  void replace_attempt(Duration grace);
  void proceed();
  void finish_reset(Result<> outcome);

  void claimed(const Ledger& ledger) override;
  void reset_refused(Error error) override;
  void was_reset(const Ledger& ledger) override;
  void opened(const Ledger& ledger) override;
  void flowing() override;
  void staged(Volume volume) override;
  void rejecting(std::vector<Rejection> rejections, Task recorded) override;
  void committed(Volume volume, const Tally& counted) override;
  void hydrated() override;
  void reached(std::uint64_t probe) override;
  void failed(Error error) override;
  void must_rewind() override;
  void ended() override;

  Surroundings& around_;
  SinkReport report_;
  std::shared_ptr<Job> job_;
  TendedSource source_;
  std::unique_ptr<Attempt> attempt_;

  // What waits for the present attempt to end.
  bool attempt_wanted_ = false;
  bool source_outdated_ = false;
  std::optional<Resetting> reset_wanted_;

  bool plan_is_new_ = false;
  std::optional<Resetting> resetting_;
  std::uint64_t probe_ = 0;
  std::uint64_t reached_ = 0;
  Timer retry_;
  Waiters waiters_;
};

}  // namespace sinkd
