#pragma once

#include <variant>

#include "core/supervisor/sink.hpp"
#include "daemon/http/message.hpp"

namespace sinkd {

enum class Milestone : std::uint8_t { hydrated, caught_up };

/// What `sinkd wait` waits for.
using Goal = std::variant<Status, Milestone>;

inline constexpr auto goal_hint =
    "Use created, starting, running, paused, stalled, dropped, hydrated or caught-up.";

/// In any letter case.
std::optional<Goal> goal_named(std::string_view name);

/// Answers with the sink's status when the goal is reached, when it is dropped, or at the time-out.
void wait_for(Sink& sink, Goal goal, Duration timeout, http::Reply reply);

/// The answer for a sink that has been dropped.
http::Response wait_outcome(Goal goal, const SinkRecord& dropped);

}  // namespace sinkd
