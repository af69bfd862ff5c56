#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <vector>

#include "core/model/error.hpp"

namespace sinkd::cli {

enum class Exit : std::uint8_t {
  success = 0,
  failure = 1,
  usage = 2,
  daemon_not_running = 69,
  configuration = 78,
  timed_out = 124,
};

/// A value, or how to exit after a failure that has been reported already.
template <typename T>
using OrExit = std::expected<T, Exit>;

// Each writes to standard error, and returns how to exit.
Exit complain(Exit exit, std::string_view cause, const std::vector<std::string>& hints = {});
Exit complain(const Error& error);
Exit complain_of_mistakes(const std::vector<std::string>& mistakes);

void warn(std::string_view text);

}  // namespace sinkd::cli
