#pragma once

#include <chrono>

namespace sinkd {

using Duration = std::chrono::milliseconds;
/// For deadlines and intervals: it never jumps.
using Instant = std::chrono::steady_clock::time_point;
/// For what people read.
using WallTime = std::chrono::sys_time<Duration>;

}  // namespace sinkd
