#pragma once

#include "core/supervisor/runner.hpp"
#include "core/supervisor/sink_report.hpp"

namespace sinkd {

/// A job that runs for ever: feeds events to the sink lifecycle, and carries out its effects.
class Sink final : public Runner {
 public:
  using Runner::command_grace;

  /// `record` is new, or what an earlier daemon left.
  Sink(Surroundings& around, SinkRecord record, JobPlan plan);

  [[nodiscard]] const SinkRecord& record() const { return report_.record(); }
  [[nodiscard]] const JobPlan& plan() const override { return job()->plan; }

  [[nodiscard]] bool backing_off() const override {
    return record().state.status == Status::stalled;
  }

  void strand(const Error& why) override;
  void replan(JobPlan plan) override;
  void drop() override { dispatch(event::Dropped{}); }
  void stop_with_daemon(Duration grace) override;
  void restart();
  /// Rejects the record that blocks it. Done once that is committed.
  void skip(Done done);

 private:
  void dispatch(const SinkEvent& event, Duration grace = command_grace);
  void set_hydrated(bool hydrated);

  [[nodiscard]] Glance own_glance() const override;
  [[nodiscard]] AnyRecord any_record() const override { return record(); }
  void on_assigned(const Assignment& assignment) override;
  void on_standing_by(bool had_it) override;
  void on_mirrored(const Standing& standing) override;
  void on_taking_over() override;
  void on_reset_wanted() override { dispatch(event::Restart{}); }
  void on_reset(const Ledger& ledger, std::string note) override;
  bool on_opened(const Ledger& ledger) override;
  void on_flowing() override { dispatch(event::Flowing{}); }
  void on_failed(Error error) override { dispatch(event::Failed{std::move(error)}); }
  void on_tended(const Health& health) override { report_.tended(health); }
  void on_staged(Volume volume) override;
  void on_committed(Volume volume, const Tally& counted) override;
  void hydrated() override { set_hydrated(true); }

  SinkReport report_;
  bool plan_is_new_ = false;
  bool counting_ = false;  ///< The counters have not restarted since this attempt opened.
  Timer retry_;
};

}  // namespace sinkd
