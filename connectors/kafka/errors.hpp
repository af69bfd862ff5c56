#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/finding.hpp"

namespace sinkd::kafka {

/// A failure that may pass by itself.
inline Error passing_error(std::string cause, std::vector<std::string> hints = {}) {
  return {.system = "kafka", .cause = std::move(cause), .hints = std::move(hints)};
}

/// A failure that stays until someone acts.
inline Error lasting_error(std::string cause, std::vector<std::string> hints = {}) {
  Error error = passing_error(std::move(cause), std::move(hints));
  error.recovery = Recovery::needs_operator;
  return error;
}

inline Finding warning(const std::string& text, std::vector<std::string> hints) {
  return {.severity = Severity::warning, .text = "kafka: " + text, .hints = std::move(hints)};
}

}  // namespace sinkd::kafka
