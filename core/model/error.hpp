#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sinkd {

/// Whether trying again can help. A connector says which; the supervisor decides what to do.
enum class Recovery : std::uint8_t { retry, needs_operator };

struct Error {
  std::string system;              ///< Whose failure it is: `kafka`, `file`, `sinkd`.
  std::string cause;               ///< What we were doing and what went wrong, on one line.
  std::vector<std::string> hints;  ///< What to try next. None is better than a guess.
  Recovery recovery = Recovery::retry;

  [[nodiscard]] std::string text() const { return system + ": " + cause; }
  bool operator==(const Error&) const = default;
};

/// Makes a connector's errors: a `passing_error` may go by itself, a `lasting_error` stays until
/// someone acts.
struct ErrorMaker {
  std::string_view system;
  Recovery recovery = Recovery::retry;

  Error operator()(std::string cause, std::vector<std::string> hints = {}) const {
    return {std::string(system), std::move(cause), std::move(hints), recovery};
  }
};

template <typename T = void>
using Result = std::expected<T, Error>;

inline std::unexpected<Error> fail(Error error) {
  return std::unexpected(std::move(error));
}

}  // namespace sinkd
