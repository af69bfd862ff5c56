#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/supervisor/loop.hpp"

namespace sinkd {

/// A Loop with no threads, whose clock moves only when it is told to.
class ManualLoop final : public Loop {
 public:
  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] WallTime wall_time() const override;
  void post(Task task) override;
  [[nodiscard]] Timer at(Instant time, Task task) override;
  [[nodiscard]] std::unique_ptr<Lane> make_lane(const std::string& name) override;

  void run_until_idle();
  void advance(Duration duration);

  /// Runs one task that is ready: a posted one, a timer's or a lane's. `choice` says where to look
  /// first. False if there is none.
  bool run_one(std::size_t choice);
  /// Until then, time alone makes no task ready.
  [[nodiscard]] Instant next_due();
  /// Runs nothing.
  void set_clock(Instant time) { now_ = time; }

  /// Called from a lane's task: as the loop sees it, the task does not return until then.
  void block_until(std::function<bool()> released, Instant at_latest = Instant::max());

 private:
  struct LaneState {
    std::deque<Task> tasks;
    std::function<bool()> released;
    Instant released_at;
    std::vector<Task> held_posts;
  };

  bool run_posted();
  bool run_timer();
  bool run_lane(LaneState& lane);

  Instant now_{std::chrono::hours(1)};
  std::deque<Task> tasks_;
  std::multimap<Instant, std::weak_ptr<Task>> timers_;
  std::vector<std::shared_ptr<LaneState>> lanes_;
  LaneState* running_lane_ = nullptr;
};

}  // namespace sinkd
