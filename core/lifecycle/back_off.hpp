#pragma once

#include <algorithm>

#include "core/model/plan.hpp"

namespace sinkd {

/// The wait after this many failures in a row: it doubles up to the policy's maximum. `chance`,
/// from 0 to 1, takes off up to a fifth, so that sinks that failed together do not retry together.
constexpr Duration back_off(const RetryPolicy& policy, unsigned failures, double chance) {
  Duration delay = policy.initial;
  for (unsigned failure = 1; failure < failures && delay < policy.max; ++failure) {
    delay *= 2;
  }
  return std::chrono::ceil<Duration>(std::min(delay, policy.max) * (1 - (chance / 5)));
}

}  // namespace sinkd
