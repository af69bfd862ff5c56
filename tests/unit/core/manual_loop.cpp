#include "tests/unit/core/manual_loop.hpp"

#include <algorithm>
#include <utility>

namespace sinkd {
namespace {

struct ManualAlarm final : Alarm {
  std::shared_ptr<Task> task;
};

class ManualLane final : public Lane {
 public:
  explicit ManualLane(std::deque<Task>& tasks) : tasks_(tasks) {}
  void run(Task task) override { tasks_.push_back(std::move(task)); }

 private:
  std::deque<Task>& tasks_;
};

void run_first(std::deque<Task>& tasks) {
  Task task = std::move(tasks.front());
  tasks.pop_front();
  task();
}

}  // namespace

WallTime ManualLoop::wall_time() const {
  constexpr std::chrono::sys_days day = std::chrono::year(2026) / 9 / 11;
  return day + std::chrono::floor<Duration>(now_.time_since_epoch());
}

void ManualLoop::post(Task task) {
  if (running_lane_ != nullptr && running_lane_->released) {
    running_lane_->held_posts.push_back(std::move(task));
  } else {
    tasks_.push_back(std::move(task));
  }
}

Timer ManualLoop::at(Instant time, Task task) {
  auto alarm = std::make_unique<ManualAlarm>();
  alarm->task = std::make_shared<Task>(std::move(task));
  timers_.emplace(time, alarm->task);
  return alarm;
}

std::unique_ptr<Lane> ManualLoop::make_lane(const std::string& /*name*/) {
  return std::make_unique<ManualLane>(lanes_.emplace_back().tasks);
}

void ManualLoop::run_until_idle() {
  while (run_one()) {
  }
}

void ManualLoop::advance(Duration duration) {
  // Blocked lanes look at the clock without a timer, so it moves in small steps.
  constexpr Duration longest_step{50};
  const Instant end = now_ + duration;
  for (run_until_idle(); now_ < end; run_until_idle()) {
    now_ = std::min({end, now_ + longest_step, timers_.empty() ? end : timers_.begin()->first});
  }
}

void ManualLoop::block_until(std::function<bool()> released) {
  running_lane_->released = std::move(released);
}

bool ManualLoop::run_one() {
  if (!tasks_.empty()) {
    run_first(tasks_);
    return true;
  }
  if (!timers_.empty() && timers_.begin()->first <= now_) {
    if (const auto task = timers_.extract(timers_.begin()).mapped().lock()) {
      (*task)();
    }
    return true;
  }
  return std::ranges::count_if(lanes_, [this](LaneState& lane) { return run_lane(lane); }) > 0;
}

bool ManualLoop::run_lane(LaneState& lane) {
  if (lane.released) {
    if (!lane.released()) {
      return false;
    }
    lane.released = nullptr;
    std::ranges::move(std::exchange(lane.held_posts, {}), std::back_inserter(tasks_));
    return true;
  }
  if (lane.tasks.empty()) {
    return false;
  }
  running_lane_ = &lane;
  run_first(lane.tasks);
  running_lane_ = nullptr;
  return true;
}

}  // namespace sinkd
