#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sinkd::config {

/// A mistake in the YAML itself. It quotes nothing from the file, where any line may hold a secret.
struct Slip {
  std::string cause;
  std::string fix;
  int line = 0;
};

/// A character in unquoted text that passes for another: a non-breaking space, a curly quote.
std::optional<Slip> find_lookalike(std::string_view unquoted);

struct SyntaxError {
  std::string_view message;  ///< The parser's own.
  int line = 0;              ///< Where it noticed, which is often late.
  int last_good_line = 0;    ///< Where the last key or value that it passed on starts.
  int bracket_line = 0;      ///< Of the `[` or `{` that it was inside, if any.
};

/// The likely cause, and the line that it is on.
Slip explain_syntax_error(std::string_view text, const SyntaxError& error);

}  // namespace sinkd::config
