#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/finding.hpp"

namespace sinkd::postgres {

using Errors = std::vector<Error>;

inline constexpr ErrorMaker passing_error{"postgres", Recovery::retry};
inline constexpr ErrorMaker lasting_error{"postgres", Recovery::needs_operator};

inline Error not_a_primary() {
  return passing_error("the server is a standby, or is recovering",
                       {"Point `url` at the primary."});
}

inline Error too_slow(std::string cause) {
  return passing_error(
      std::move(cause),
      {"Check the server and the network. If they are only slow, raise `stall_after`."});
}

inline Finding warning(const std::string& text, std::vector<std::string> hints = {}) {
  return {.severity = Severity::warning, .text = "postgres: " + text, .hints = std::move(hints)};
}

inline void append(Errors& errors, const Errors& more) {
  errors.insert(errors.end(), more.begin(), more.end());
}

inline Findings findings_of(const Errors& errors) {
  Findings findings;
  std::ranges::transform(errors, std::back_inserter(findings), Finding::problem);
  return findings;
}

/// The first error, which stands for them all.
inline Result<> first_of(const Errors& errors) {
  if (errors.empty()) {
    return {};
  }
  Error first = errors.front();
  if (errors.size() > 1) {
    first.hints.push_back("`sinkd check` lists all " + std::to_string(errors.size()) +
                          " problems.");
  }
  return fail(std::move(first));
}

}  // namespace sinkd::postgres
