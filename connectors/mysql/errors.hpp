#pragma once

#include <string>
#include <utility>
#include <vector>

#include "connectors/sql/words.hpp"
#include "core/model/error.hpp"
#include "core/model/finding.hpp"

namespace sinkd::mysql {

using sql::among;
using sql::joined;
using sql::Names;

using Errors = std::vector<Error>;

inline constexpr ErrorMaker passing_error{"mysql", Recovery::retry};
inline constexpr ErrorMaker lasting_error{"mysql", Recovery::needs_operator};

inline Error too_slow(std::string cause) {
  return passing_error(
      std::move(cause),
      {"Check the server and the network. If they are only slow, raise `stall_after`."});
}

inline Finding warning(const std::string& text, Names hints = {}) {
  return {.severity = Severity::warning, .text = "mysql: " + text, .hints = std::move(hints)};
}

/// The first problem among them.
inline Result<> no_problem_in(const Findings& findings) {
  const auto found = std::ranges::find(findings, Severity::problem, &Finding::severity);
  if (found == findings.end()) {
    return {};
  }
  return fail(lasting_error(found->text.substr(found->text.find(' ') + 1), found->hints));
}

}  // namespace sinkd::mysql
