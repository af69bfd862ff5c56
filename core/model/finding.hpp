#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/error.hpp"

namespace sinkd {

enum class Severity : std::uint8_t {
  note,     ///< Worth knowing, such as the ACLs that a sink needs.
  warning,  ///< The job can run, but perhaps not as meant.
  problem,  ///< The job would stall. Fails the check.
};

/// One thing that a check has to say.
struct Finding {
  Severity severity = Severity::problem;
  std::string text;
  std::vector<std::string> hints;

  static Finding problem(const Error& error) {
    return {.severity = Severity::problem, .text = error.text(), .hints = error.hints};
  }
};

using Findings = std::vector<Finding>;

}  // namespace sinkd
