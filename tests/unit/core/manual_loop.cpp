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
  explicit ManualLane(std::shared_ptr<std::deque<Task>> tasks) : tasks_(std::move(tasks)) {}
  void run(Task task) override { tasks_->push_back(std::move(task)); }

 private:
  std::shared_ptr<std::deque<Task>> tasks_;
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
  std::erase_if(lanes_, [](const std::shared_ptr<LaneState>& lane) {
    return lane.use_count() == 1 && lane->tasks.empty() && !lane->released;
  });
  const auto& lane = lanes_.emplace_back(std::make_shared<LaneState>());
  return std::make_unique<ManualLane>(std::shared_ptr<std::deque<Task>>(lane, &lane->tasks));
}

void ManualLoop::run_until_idle() {
  const auto run = [this](const std::shared_ptr<LaneState>& lane) { return run_lane(*lane); };
  while (run_posted() || run_timer() || std::ranges::count_if(lanes_, run) > 0) {
  }
}

void ManualLoop::advance(Duration duration) {
  const Instant end = now_ + duration;
  for (run_until_idle(); now_ < end; run_until_idle()) {
    now_ = std::min(end, next_due());
  }
}

bool ManualLoop::run_one(std::size_t choice) {
  const std::size_t lanes = lanes_.size();
  for (std::size_t tried = 0; tried < lanes + 2; ++tried) {
    const std::size_t queue = (choice + tried) % (lanes + 2);
    if (queue < lanes && run_lane(*lanes_[queue])) {
      return true;
    }
    if ((queue == lanes && run_posted()) || (queue > lanes && run_timer())) {
      return true;
    }
  }
  return false;
}

Instant ManualLoop::next_due() {
  while (!timers_.empty() && timers_.begin()->second.expired()) {
    timers_.erase(timers_.begin());
  }
  Instant due = timers_.empty() ? Instant::max() : timers_.begin()->first;
  for (const auto& lane : lanes_) {
    due = lane->released ? std::min(due, lane->released_at) : due;
  }
  return due;
}

void ManualLoop::block_until(std::function<bool()> released, Instant at_latest) {
  running_lane_->released = std::move(released);
  running_lane_->released_at = at_latest;
}

bool ManualLoop::run_posted() {
  if (tasks_.empty()) {
    return false;
  }
  run_first(tasks_);
  return true;
}

bool ManualLoop::run_timer() {
  if (timers_.empty() || timers_.begin()->first > now_) {
    return false;
  }
  if (const auto task = timers_.extract(timers_.begin()).mapped().lock()) {
    (*task)();
  }
  return true;
}

bool ManualLoop::run_lane(LaneState& lane) {
  if (lane.released) {
    if (now_ < lane.released_at && !lane.released()) {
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
