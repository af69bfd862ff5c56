#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace sinkd {

enum class LogLevel : std::uint8_t { debug, info, warning, error };

/// Writes one line to the daemon's log, under the name of the job that was given it. Thread-safe.
using Log = std::function<void(LogLevel level, std::string_view message)>;

}  // namespace sinkd
