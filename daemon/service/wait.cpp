#include "daemon/service/wait.hpp"

#include <fmt/core.h>

#include "config/scalars.hpp"
#include "core/model/text.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd {
namespace {

Waiters::Condition condition_for(Sink& sink, Goal goal) {
  if (goal == Goal(Milestone::caught_up)) {
    return sink.catch_up();
  }
  if (goal == Goal(Milestone::hydrated)) {
    return [&sink] { return sink.record().hydrated; };
  }
  return [&sink, goal] { return Goal(sink.record().state.status) == goal; };
}

http::Response timed_out(const SinkRecord& record, Duration timeout) {
  const SinkState& state = record.state;
  return http::failure(
      http::Code::timed_out,
      fmt::format("timed out after {}: '{}' is {}{}{}", duration_text(timeout), record.name,
                  name_of(state.status), state.last_error.empty() ? "" : "; ", state.last_error),
      state.hints);
}

}  // namespace

std::optional<Goal> goal_named(std::string_view name) {
  const std::string lower = config::lower_case(name);
  if (lower == "hydrated") {
    return Milestone::hydrated;
  }
  if (lower == "caught-up" || lower == "caught_up") {
    return Milestone::caught_up;
  }
  return status_named(lower);
}

void wait_for(Sink& sink, Goal goal, Duration timeout, http::Reply reply) {
  // The answer is made at the moment itself: by the time it is sent, the sink may have moved on.
  const auto answer = std::make_shared<http::Response>();
  const auto over = [&sink, goal, timeout, answer, reached = condition_for(sink, goal)] {
    const SinkRecord& record = sink.record();
    if (record.state.status == Status::dropped) {
      *answer = wait_outcome(goal, record);
    } else {
      *answer = reached() ? http::Response{.body = status_row(sink)} : timed_out(record, timeout);
    }
    return answer->code != http::Code::timed_out;
  };
  sink.when(over, timeout,
            [answer, reply = std::move(reply)](bool /*in_time*/) { reply(*answer); });
}

http::Response wait_outcome(Goal goal, const SinkRecord& dropped) {
  if (goal == Goal(Status::dropped)) {
    return {.body = status_row(dropped)};
  }
  return http::failure(http::Code::conflict, fmt::format("'{}' has been dropped", dropped.name));
}

}  // namespace sinkd
