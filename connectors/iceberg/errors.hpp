#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/error.hpp"

namespace sinkd::iceberg {

inline constexpr auto system_name = "iceberg";

/// A failure that may pass by itself.
inline Error passing_error(std::string cause, std::vector<std::string> hints = {}) {
  return {.system = system_name, .cause = std::move(cause), .hints = std::move(hints)};
}

/// A failure that stays until someone acts.
inline Error lasting_error(std::string cause, std::vector<std::string> hints = {}) {
  return {.system = system_name,
          .cause = std::move(cause),
          .hints = std::move(hints),
          .recovery = Recovery::needs_operator};
}

}  // namespace sinkd::iceberg
