#include "daemon/service/wait.hpp"

#include <fmt/core.h>

#include "config/scalars.hpp"
#include "core/model/text.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd {
namespace {

using http::Code;
using http::failure;

constexpr std::string_view hydrated = "hydrated";
constexpr std::string_view caught_up = "caught-up";
constexpr std::string_view ended = "ended";

std::string goal_of(const Wait& wait) {
  const std::string goal = config::lower_case(wait.goal);
  return goal == "caught_up" ? std::string(caught_up) : goal;
}

/// If not, it has answered.
bool is_goal_of_sinks(const Wait& wait) {
  const std::string goal = goal_of(wait);
  if (status_named(goal) || goal == hydrated || goal == caught_up) {
    return true;
  }
  wait.reply(failure(
      Code::bad_request, "`for` is not something to wait for",
      {"Use created, starting, running, paused, stalled, dropped, hydrated or caught-up."}));
  return false;
}

http::Response timed_out(const Wait& wait, const std::string& name, std::string_view state,
                         const std::string& error, const std::vector<std::string>& hints) {
  return failure(Code::timed_out,
                 fmt::format("timed out after {}: '{}' is {}{}{}", duration_text(wait.timeout),
                             name, state, error.empty() ? "" : "; ", error),
                 hints);
}

http::Response outcome_for_dropped(const SinkRecord& sink, const std::string& goal) {
  if (goal == name_of(Status::dropped)) {
    return {.body = status_row(sink)};
  }
  return failure(Code::conflict, fmt::format("'{}' has been dropped", sink.name));
}

/// `outcome` says what to answer just now. It is asked at the moment of each change: by the time
/// that an answer is sent, the job may have moved on.
void answer_when_due(Runner& job, const Wait& wait, std::function<http::Response()> outcome) {
  const auto answer = std::make_shared<http::Response>();
  job.when(
      [answer, outcome = std::move(outcome), abandoned = wait.abandoned] {
        *answer = outcome();
        return answer->code != Code::timed_out || abandoned();
      },
      wait.timeout, [answer, reply = wait.reply](bool /*in_time*/) { reply(*answer); });
}

Waiters::Condition condition_for(Sink& sink, const std::string& goal) {
  if (goal == caught_up) {
    return sink.catch_up();
  }
  if (goal == hydrated) {
    return [&sink] { return sink.record().hydrated; };
  }
  return [&sink, goal] { return name_of(sink.record().state.status) == goal; };
}

/// Null if there is no such goal.
Waiters::Condition condition_for(Stream& stream, const std::string& goal) {
  if (goal == caught_up) {
    return [&stream, reached = stream.catch_up()] {
      return reached() || stream.state().phase == Phase::finished;
    };
  }
  if (goal == hydrated) {
    return [&stream] { return stream.record().hydrated; };
  }
  if (goal == ended) {
    return [&stream] { return is_terminal(stream.state().phase); };
  }
  if (const std::optional<Phase> phase = phase_named(goal)) {
    return [&stream, phase] { return stream.state().phase == phase; };
  }
  return nullptr;
}

}  // namespace

void wait_for(Sink& sink, const Wait& wait) {
  if (!is_goal_of_sinks(wait)) {
    return;
  }
  answer_when_due(sink, wait, [&sink, wait, reached = condition_for(sink, goal_of(wait))] {
    const SinkRecord& record = sink.record();
    const SinkState& state = record.state;
    if (state.status == Status::dropped) {
      return outcome_for_dropped(record, goal_of(wait));
    }
    return reached()
               ? http::Response{.body = status_row(sink)}
               : timed_out(wait, record.name, name_of(state.status), state.last_error, state.hints);
  });
}

void wait_for(const SinkRecord& dropped, const Wait& wait) {
  if (is_goal_of_sinks(wait)) {
    wait.reply(outcome_for_dropped(dropped, goal_of(wait)));
  }
}

void wait_for(Stream& stream, const Wait& wait) {
  Waiters::Condition reached = condition_for(stream, goal_of(wait));
  if (!reached) {
    wait.reply(failure(Code::bad_request, "`for` is not something to wait for in a stream",
                       {"Use READY, RUNNING, PAUSED, FINISHED, TIME_LIMIT_REACHED, "
                        "EVENT_LIMIT_REACHED, STOPPED, FAILED, ended, hydrated or caught-up."}));
    return;
  }
  answer_when_due(stream, wait, [&stream, wait, reached = std::move(reached)] {
    const std::string& name = stream.record().name;
    const StreamState& state = stream.state();
    if (reached()) {
      return http::Response{.body = status_row(stream)};
    }
    if (is_terminal(state.phase)) {
      return failure(Code::conflict,
                     fmt::format("'{}' has ended as {}{}{}", name, name_of(state.phase),
                                 state.error.empty() ? "" : ": ", state.error),
                     state.hints);
    }
    return stream.record().current
               ? timed_out(wait, name, name_of(state.phase), state.error, state.hints)
               : failure(Code::conflict, fmt::format("'{}' has left the configuration", name));
  });
}

}  // namespace sinkd
