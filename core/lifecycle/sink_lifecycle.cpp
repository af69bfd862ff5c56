#include "core/lifecycle/sink_lifecycle.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sinkd {
namespace {

using enum Status;

constexpr std::array<std::string_view, 6> status_names{"created", "starting", "running",
                                                       "paused",  "stalled",  "dropped"};

constexpr std::array<std::string_view, 5> pause_hints{
    "There is currently no replica running this sink",
    "The replica running this sink has been dropped", "Paused by a user", "The daemon was stopped",
    "The daemon ended unexpectedly"};

class Rules {
 public:
  Rules(const SinkState& state, WallTime now) : state_(state), now_(now) {}

  std::optional<Step> operator()(const event::Placed& placed) const {
    if (placed.replica == state_.replica) {
      return std::nullopt;
    }
    Step step = to(starting, Effect::open);
    step.next.replica = placed.replica;
    return step;
  }

  std::optional<Step> operator()(const event::Unplaced& unplaced) const {
    if (state_.status == paused && !is_news(unplaced.reason)) {
      return std::nullopt;
    }
    Step step = to(paused, state_.placed() ? Effect::close : Effect::none);
    step.next.replica.clear();
    step.next.hints.emplace_back(hint_for(unplaced.reason));
    return step;
  }

  std::optional<Step> operator()(event::Opened /*opened*/) const {
    // After a stall, opening proves too little: it may be the commit that fails.
    return state_.failing_since ? std::nullopt : (*this)(event::Flowing{});
  }

  std::optional<Step> operator()(event::Flowing /*flowing*/) const {
    if (state_.status != starting) {
      return std::nullopt;
    }
    return Step{.next = {.status = running, .since = now_, .replica = state_.replica}};
  }

  std::optional<Step> operator()(const event::Failed& failed) const {
    if (state_.status != starting && state_.status != running) {
      return std::nullopt;
    }
    return stall(failed.error, Effect::close_and_back_off);
  }

  std::optional<Step> operator()(const event::Stranded& stranded) const {
    if (state_.error == stranded.error.text() || paused_for(Pause::user)) {
      return std::nullopt;
    }
    Step step = stall(stranded.error, Effect::none);
    step.next.replica.clear();
    return step;
  }

  std::optional<Step> operator()(event::RetryDue /*due*/) const {
    return state_.status == stalled ? std::optional(to(starting, Effect::open)) : std::nullopt;
  }

  std::optional<Step> operator()(event::Restart /*restart*/) const {
    if (!state_.placed()) {
      return std::nullopt;
    }
    Step step = to(starting, Effect::open);
    step.next.failures = 0;
    return step;
  }

  std::optional<Step> operator()(const event::WasReset& reset) const {
    Step step{.next = state_};
    step.next.since = now_;
    step.next.note = reset.note;
    return step;
  }

  std::optional<Step> operator()(event::Dropped /*drop*/) const {
    return Step{.next = {.status = dropped, .since = now_}, .effect = Effect::close};
  }

 private:
  [[nodiscard]] Step to(Status status, Effect effect) const {
    return {.next = {.status = status,
                     .since = now_,
                     .replica = state_.replica,
                     .failing_since = state_.failing_since,
                     .last_error = state_.last_error,
                     .failures = state_.failures},
            .effect = effect};
  }

  [[nodiscard]] Step stall(const Error& error, Effect effect) const {
    Step step = to(stalled, effect);
    step.next.error = step.next.last_error = error.text();
    step.next.hints = error.hints;
    step.next.failing_since = state_.failing_since.value_or(now_);
    ++step.next.failures;
    return step;
  }

  [[nodiscard]] bool paused_for(Pause reason) const {
    return std::ranges::count(state_.hints, hint_for(reason)) > 0;
  }

  /// Whether a sink that is paused already has a new reason to be.
  [[nodiscard]] bool is_news(Pause reason) const {
    if (reason == Pause::no_replica) {
      return !paused_for(Pause::no_replica) && !paused_for(Pause::replica_dropped);
    }
    return reason == Pause::user && !paused_for(Pause::user);
  }

  const SinkState& state_;
  WallTime now_;
};

}  // namespace

std::string_view name_of(Status status) {
  return status_names.at(std::to_underlying(status));
}

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) {
    return std::nullopt;
  }
  return static_cast<Status>(found - status_names.begin());
}

std::string_view hint_for(Pause reason) {
  return pause_hints.at(std::to_underlying(reason));
}

std::optional<Step> step(const SinkState& state, const SinkEvent& event, WallTime now) {
  if (state.status == dropped) {
    return std::nullopt;
  }
  return std::visit(Rules(state, state.status == created ? now : later_than(state.since, now)),
                    event);
}

}  // namespace sinkd
