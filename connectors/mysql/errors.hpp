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
using sql::parse_number;

using Errors = std::vector<Error>;

/// A failure that may pass by itself.
inline Error passing_error(std::string cause, Names hints = {}) {
  return {.system = "mysql", .cause = std::move(cause), .hints = std::move(hints)};
}

/// A failure that stays until someone acts.
inline Error lasting_error(std::string cause, Names hints = {}) {
  Error error = passing_error(std::move(cause), std::move(hints));
  error.recovery = Recovery::needs_operator;
  return error;
}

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
