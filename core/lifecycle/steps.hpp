#pragma once

#include <cstdint>
#include <string>

#include "core/model/error.hpp"
#include "core/model/time.hpp"

// What the two lifecycles share.

namespace sinkd {

namespace event {
/// Source and destination are open.
struct Opened {};
/// Records were committed, or none are waiting.
struct Flowing {};
struct Failed {
  Error error;
};
struct RetryDue {};
/// Its progress has been replaced.
struct WasReset {
  std::string note;
};
}  // namespace event

enum class Effect : std::uint8_t { none, open, close, close_and_back_off };

/// The next state, and what to do once that is queued for the history.
template <typename State>
struct StepTo {
  State next;
  Effect effect = Effect::none;
};

/// Transitions within one millisecond must still sort by time. A clock set back is believed.
constexpr WallTime later_than(WallTime last, WallTime now) {
  return now <= last && last - now < std::chrono::seconds(1) ? last + Duration(1) : now;
}

}  // namespace sinkd
