#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/finding.hpp"

namespace sinkd::kafka {

inline constexpr ErrorMaker passing_error{"kafka", Recovery::retry};
inline constexpr ErrorMaker lasting_error{"kafka", Recovery::needs_operator};

inline Finding warning(const std::string& text, std::vector<std::string> hints) {
  return {.severity = Severity::warning, .text = "kafka: " + text, .hints = std::move(hints)};
}

}  // namespace sinkd::kafka
