#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/lifecycle/steps.hpp"
#include "core/model/error.hpp"

namespace sinkd {

enum class Phase : std::uint8_t {
  ready,
  running,
  paused,
  finished,
  time_limit_reached,
  event_limit_reached,
  stopped,
  failed,
};

/// In capitals.
std::string_view name_of(Phase phase);
/// In any letter case.
std::optional<Phase> phase_named(std::string_view name);

constexpr bool is_active(Phase phase) {
  return phase == Phase::running || phase == Phase::paused;
}
constexpr bool is_terminal(Phase phase) {
  return phase >= Phase::finished;
}
constexpr bool is_success(Phase phase) {
  return is_terminal(phase) && phase < Phase::stopped;
}

/// Who or what paused, stopped or finished a run.
enum class Agent : std::uint8_t { none, user, signal, no_replica, crash, reload };

std::string_view name_of(Agent agent);
Agent agent_named(std::string_view name);

/// Where a run goes once its dataflow has committed what it read, and let go.
struct Halt {
  Phase phase = Phase::paused;
  Agent by = Agent::none;
  std::string_view remark;  ///< A literal, for an end that has no agent.

  bool operator==(const Halt&) const = default;
};

struct StreamState {
  Phase phase = Phase::ready;
  WallTime since;
  Agent by = Agent::none;
  std::string error;  ///< Why it failed, or why it is retrying.
  std::vector<std::string> hints;
  std::string note;        ///< What a user did that changed no state.
  bool finishing = false;  ///< A cutover has been asked for.

  // Only while it is running.
  bool open = false;
  std::optional<WallTime> failing_since;
  unsigned failures = 0;
  std::optional<Halt> halt;

  /// It waits for nothing but a daemon and a replica.
  [[nodiscard]] bool resumes_unaided() const { return phase == Phase::paused && by != Agent::user; }
  bool operator==(const StreamState&) const = default;
};

namespace event {
struct Start {};
struct Resume {};
struct Finish {};
/// `retry_for` has passed since the first of a series of errors.
struct OutOfPatience {};
/// The dataflow has let go.
struct Closed {};
}  // namespace event

using StreamEvent = std::variant<event::Start, Halt, event::Resume, event::Finish, event::Opened,
                                 event::Flowing, event::Failed, event::RetryDue,
                                 event::OutOfPatience, event::WasReset, event::Closed>;

/// Nothing if the state forbids the event, or it means nothing here.
std::optional<StepTo<StreamState>> step(const StreamState& state, const StreamEvent& event,
                                        WallTime now);

/// At once, for a run whose dataflow cannot be waited for.
std::optional<StreamState> cut_off(const StreamState& state, Halt halt, WallTime now);

}  // namespace sinkd
