#pragma once

#include "core/supervisor/host.hpp"
#include "core/supervisor/journal.hpp"
#include "core/supervisor/membership.hpp"

namespace sinkd {

/// What all of a daemon's jobs share.
struct Surroundings {
  Loop& loop;
  Journal& journal;
  Membership& membership;
  Host host;
  /// Makes a connector's text fit to store and to show: no secrets, no control characters.
  std::function<std::string(std::string_view)> scrub;
  /// A random number from 0 to 1.
  std::function<double()> chance;

  /// What is wrong with the daemon as a whole.
  [[nodiscard]] std::optional<Error> trouble() const {
    const std::optional<Error> error = journal.trouble() ? journal.trouble() : membership.trouble();
    return error ? std::optional(scrubbed(*error)) : std::nullopt;
  }

  [[nodiscard]] Error scrubbed(Error error) const {
    error.cause = scrub(error.cause);
    for (std::string& hint : error.hints) {
      hint = scrub(hint);
    }
    return error;
  }
};

}  // namespace sinkd
