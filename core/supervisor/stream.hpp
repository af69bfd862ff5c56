#pragma once

#include "core/supervisor/runner.hpp"
#include "core/supervisor/stream_report.hpp"

namespace sinkd {

/// A job whose runs start and end: feeds events to the stream lifecycle, and carries out its
/// effects. A command that its state forbids returns an error, and changes nothing.
class Stream final : public Runner {
 public:
  /// Gives each run's record a number of its own.
  using Numbers = std::function<std::uint64_t()>;

  /// How long a pause, a stop or a limit waits for what has been read to be committed.
  static constexpr Duration halt_grace = std::chrono::seconds(7);

  /// `last` is what an earlier daemon left, if it had this stream.
  Stream(Surroundings& around, std::optional<StreamRecord> last, JobPlan plan, Numbers numbers);

  [[nodiscard]] const StreamRecord& record() const { return report_.record(); }
  [[nodiscard]] const StreamState& state() const { return record().state; }
  [[nodiscard]] Duration elapsed() const { return report_.elapsed(); }

  [[nodiscard]] const JobPlan& plan() const override { return plan_; }
  [[nodiscard]] bool backing_off() const override {
    return state().failing_since && !state().open && !state().halt;
  }

  /// A run under way keeps the plan that it has.
  void replan(JobPlan plan) override;
  void drop() override;
  void stop_with_daemon(Duration grace) override;

  Result<> start(bool fresh);
  /// These two are in force once it is settled.
  Result<> pause();
  Result<> stop(Agent by);
  Result<> resume();
  Result<> finish();

 private:
  /// False if the event was refused.
  bool dispatch(const StreamEvent& event, Duration grace = halt_grace);
  [[nodiscard]] Result<> verdict(bool accepted, std::string_view verb) const;
  void take_up_plan();
  void follow_placement();
  void back_off_or_give_up();
  void watch_the_time();
  void conclude();

  [[nodiscard]] Glance own_glance() const override;
  [[nodiscard]] AnyRecord any_record() const override { return record(); }
  void on_assigned(const Assignment& assignment) override;
  void on_standing_by(bool had_it) override;
  void on_mirrored(const Standing& standing) override;
  void on_taking_over() override;
  void on_reset_wanted() override;
  void on_reset(const Ledger& ledger, std::string note) override;
  bool on_opened(const Ledger& ledger) override;
  void on_flowing() override;
  void on_failed(Error error) override { dispatch(event::Failed{std::move(error)}); }
  void on_ended() override;
  void on_tended(const Health& health) override;
  void claimed(const Ledger& ledger) override;
  void on_staged(Volume volume) override;
  void on_committed(Volume volume, const Tally& counted) override;
  void hydrated() override;
  void arrived(Arrival arrival) override;

  Numbers numbers_;
  StreamReport report_;
  JobPlan plan_;
  std::string replica_;             ///< Empty if it has none.
  bool follows_placement_ = false;  ///< From its first assignment, until it or the daemon goes.
  std::uint64_t uncommitted_ = 0;   ///< Handed to the destination, and not yet counted.
  Instant give_up_at_;
  Timer retry_;
  Timer patience_;
  Timer clock_;
};

}  // namespace sinkd
