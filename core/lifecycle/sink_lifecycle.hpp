#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/lifecycle/steps.hpp"

namespace sinkd {

enum class Status : std::uint8_t { created, starting, running, paused, stalled, dropped };

std::string_view name_of(Status status);
std::optional<Status> status_named(std::string_view name);

enum class Pause : std::uint8_t { no_replica, replica_dropped, user, daemon_stopped, daemon_died };

std::string_view hint_for(Pause reason);

struct SinkState {
  Status status = Status::created;
  WallTime since;
  std::string replica;  ///< Empty when none runs it.
  std::string error;
  std::vector<std::string> hints;
  std::string note;  ///< What a user did to cause this transition.

  // These three hold through retries, until the sink runs again.
  std::optional<WallTime> failing_since;
  std::string last_error;
  unsigned failures = 0;

  [[nodiscard]] bool placed() const { return !replica.empty(); }
  bool operator==(const SinkState&) const = default;
};

namespace event {
struct Placed {
  std::string replica;
};
struct Unplaced {
  Pause reason;
};
/// Its daemon cannot join the cluster that would place it.
struct Stranded {
  Error error;
};
struct Restart {};
struct Dropped {};
}  // namespace event

using SinkEvent =
    std::variant<event::Placed, event::Unplaced, event::Stranded, event::Opened, event::Flowing,
                 event::Failed, event::RetryDue, event::Restart, event::WasReset, event::Dropped>;

/// One row of the history.
using Step = StepTo<SinkState>;

/// Nothing if the event means nothing here, such as a retry that falls due after a pause.
std::optional<Step> step(const SinkState& state, const SinkEvent& event, WallTime now);

}  // namespace sinkd
