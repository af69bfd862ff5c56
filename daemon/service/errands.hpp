#pragma once

#include <deque>

#include "core/supervisor/loop.hpp"

namespace sinkd {

/// Commands that have blocking steps, and must not overlap: each begins when the last has ended.
class Errands {
 public:
  /// Held until the errand ends. Dropping the last copy starts the next.
  using Turn = std::shared_ptr<void>;

  explicit Errands(Loop& loop) : loop_(loop) {}

  void add(std::move_only_function<void(Turn)> errand) {
    waiting_.push_back(std::move(errand));
    if (!busy_) {
      next();
    }
  }

 private:
  void next() {
    busy_ = !waiting_.empty();
    if (busy_) {
      auto errand = std::move(waiting_.front());
      waiting_.pop_front();
      errand(Turn(nullptr, [this](void*) { loop_.post([this] { next(); }); }));
    }
  }

  Loop& loop_;
  std::deque<std::move_only_function<void(Turn)>> waiting_;
  bool busy_ = false;
};

}  // namespace sinkd
