#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/model/time.hpp"

namespace sinkd {

/// How many bytes one commit may hold. It shrinks when one fails, so that a slow link still gets
/// through within the destination's time-out, and grows back while full ones are quick.
class CommitSize {
 public:
  static constexpr std::uint64_t smallest = 32 << 10;
  static constexpr std::uint64_t largest = 256 << 20;

  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  void failed(std::uint64_t bytes) {
    if (bytes > smallest) {
      limit_ = std::clamp(bytes / 4, smallest, limit_);
    }
  }

  void succeeded(std::uint64_t bytes, Duration commit_took) {
    if (bytes >= limit_ && commit_took < std::chrono::seconds(2)) {
      limit_ = std::min(limit_ * 2, largest);
    }
  }

 private:
  std::uint64_t limit_ = largest;
};

/// When to commit: a steady flow once an interval; a record after a quiet interval at once; a
/// backlog whenever a commit is full, and at its end.
class CommitSchedule {
 public:
  struct Waiting {
    Instant since;
    bool full = false;
    bool source_drained = false;
  };

  explicit CommitSchedule(Duration interval) : interval_(interval) {}

  [[nodiscard]] Instant due(const Waiting& waiting) const {
    if (waiting.full) {
      return waiting.since;
    }
    const Instant latest = waiting.since + interval_;
    return waiting.source_drained ? std::min(latest, quiet_from_.value_or(waiting.since)) : latest;
  }

  void began(const Waiting& waiting, Instant now) {
    const bool in_backlog = waiting.full && !waiting.source_drained;
    quiet_from_ = in_backlog ? now : now + interval_;
  }

 private:
  Duration interval_;
  std::optional<Instant> quiet_from_;
};

}  // namespace sinkd
