#pragma once

#include "core/supervisor/attempt.hpp"
#include "core/supervisor/tended_source.hpp"
#include "core/supervisor/vitals.hpp"

namespace sinkd {

/// Runs one job's attempts, one after another, as its lifecycle asks: Sink or Stream.
/// It does nothing until it is assigned.
class Runner : protected DataflowObserver {
 public:
  using Done = std::move_only_function<void(Result<>)>;

  /// As configured now.
  [[nodiscard]] virtual const JobPlan& plan() const = 0;
  [[nodiscard]] const Vitals& vitals() const { return vitals_; }

  /// No attempt is winding down, so the last command's effect is in force.
  [[nodiscard]] bool settled() const { return !attempt_ || !attempt_->ending(); }
  /// It is only closing after an error, and so has nothing left to commit.
  [[nodiscard]] virtual bool backing_off() const = 0;

  /// As its keeper sees it, with what the cluster has to add.
  [[nodiscard]] Glance glance() const;
  [[nodiscard]] Standing standing() const;

  /// Its lifecycle rests, and its record is a copy of another daemon's.
  [[nodiscard]] bool standing_by() const { return standing_by_; }

  // See Assignee.
  void assign(const Assignment& assignment);
  void stand_by();
  void mirror(const Standing& standing);
  virtual void strand(const Error& /*why*/) {}

  /// Takes effect with the assignment that follows, at the earliest.
  virtual void replan(JobPlan plan) = 0;
  virtual void drop() = 0;
  virtual void stop_with_daemon(Duration grace) = 0;
  /// Replaces its progress, running or not. Done once the source is open at its new start.
  void reset(Reset what, Done done);
  /// For a job that is leaving. The reset, if there is one, fails.
  void call_off_reset();

  /// The condition is tested after each change, so it misses no passing state.
  void when(Waiters::Condition condition, Duration timeout, Waiters::Answer answer);
  /// Forces a commit. The condition holds once all that the source has now is committed.
  Waiters::Condition catch_up();

 protected:
  /// How long a command waits for what has been read to be committed, unless it says otherwise.
  static constexpr Duration command_grace = std::chrono::seconds(1);

  Runner(Surroundings& around, const std::string& name);

  static std::unexpected<Error> refusal(std::string cause, std::string hint);

  /// What slow work it is at, or nothing.
  [[nodiscard]] std::string activity() const;
  [[nodiscard]] virtual Glance own_glance() const;
  [[nodiscard]] virtual AnyRecord any_record() const = 0;

  /// For the attempts from the next on.
  void use(Job job);
  [[nodiscard]] const std::shared_ptr<Job>& job() const { return job_; }
  /// Ends the present attempt, if any, within `grace`. `another` then follows it.
  void replace_attempt(bool another, Duration grace);
  /// Does what had to wait for the last attempt to end.
  void proceed();
  [[nodiscard]] bool has_attempt() const { return attempt_ != nullptr; }
  /// Like `catch_up`, and the dataflow finishes there.
  void cut_over();
  /// Until the next attempt, it holds nothing and asks nothing. None may be under way.
  void retire_source();
  /// Out of turn.
  void tend_source(Task then) { source_.tend(std::move(then)); }
  void changed() { waiters_.check(); }

  // What the lifecycle hears.
  virtual void on_assigned(const Assignment& assignment) = 0;
  /// `had_it` is false if this daemon has never kept the job.
  virtual void on_standing_by(bool had_it) = 0;
  virtual void on_mirrored(const Standing& standing) = 0;
  /// Before its first assignment after standing by.
  virtual void on_taking_over() = 0;
  virtual void on_reset_wanted() = 0;
  virtual void on_reset(const Ledger& ledger, std::string note) = 0;
  /// Returns whether to pump.
  virtual bool on_opened(const Ledger& ledger) = 0;
  virtual void on_flowing() = 0;
  virtual void on_staged(Volume volume) = 0;
  virtual void on_committed(Volume volume, const Tally& counted) = 0;
  virtual void on_failed(Error error) = 0;
  virtual void on_ended() {}
  virtual void on_tended(const Health& health) = 0;

  void claimed(const Ledger& ledger) override;

  Surroundings& around_;
  Vitals vitals_;

 private:
  struct Resetting {
    Reset what;
    Done done;
    bool committed = false;
  };

  void inherit_witness();
  void send_probe();
  void finish_reset(Result<> outcome);

  void fenced(const Ledger& ledger) final { vitals_.totals().begin_attempt(ledger.seal()); }
  void reset_refused(Error error) final;
  void was_reset(const Ledger& ledger) final;
  void opened(const Ledger& ledger) final;
  void flowing() final;
  void staged(Volume volume) final;
  void rejecting(std::vector<Rejection> rejections, Task recorded) final;
  void committing(const Ledger& ledger) final { vitals_.totals().begin_commit(ledger.seal()); }
  void committed(Volume volume, const Tally& counted) final;
  void reached(std::uint64_t probe) final;
  void caught_up(WallTime as_of) final { vitals_.caught_up(as_of); }
  void failed(Error error) final;
  void must_rewind() final;
  void ended() final;

  std::shared_ptr<Job> job_;
  TendedSource source_;
  std::unique_ptr<Attempt> attempt_;

  std::optional<Epoch> epoch_;  ///< From its first assignment.
  bool standing_by_ = false;
  Glance mirrored_;
  std::string last_keepers_progress_key_;
  std::string proven_fingerprint_;  ///< See Standing.
  std::string failed_fingerprint_;

  // What waits for the present attempt to end.
  bool attempt_wanted_ = false;
  bool source_outdated_ = false;
  std::optional<Resetting> reset_wanted_;

  std::optional<Resetting> resetting_;
  Probe probe_;
  WallTime probed_at_;
  std::uint64_t reached_ = 0;
  Waiters waiters_;
};

}  // namespace sinkd
