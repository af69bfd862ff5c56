#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>

#include "core/model/time.hpp"

namespace sinkd {

/// Messages a second, over the last few seconds.
class Rate {
 public:
  void add(Instant now, std::uint64_t messages) {
    began_at_ = began_at_.value_or(now);
    while (!seconds_.empty() && seconds_.front().start + window <= now) {
      seconds_.pop_front();
    }
    if (seconds_.empty() || seconds_.back().start + std::chrono::seconds(1) <= now) {
      seconds_.push_back({.start = now});
    }
    seconds_.back().messages += messages;
  }

  [[nodiscard]] double per_second(Instant now) const {
    std::uint64_t messages = 0;
    for (const Second& second : seconds_) {
      messages += second.start + window > now ? second.messages : 0;
    }
    // A flow that has only just begun has not had the whole window.
    const std::chrono::duration<double> span = now - began_at_.value_or(now);
    return static_cast<double>(messages) / std::clamp<double>(span.count(), 1, window.count());
  }

 private:
  static constexpr std::chrono::seconds window{5};

  struct Second {
    Instant start;
    std::uint64_t messages = 0;
  };
  std::deque<Second> seconds_;
  std::optional<Instant> began_at_;
};

}  // namespace sinkd
