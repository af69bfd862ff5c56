#include "core/lifecycle/stream_lifecycle.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace sinkd {
namespace {

using enum Phase;
using Step = StepTo<StreamState>;

constexpr std::array<std::string_view, 8> phase_names{
    "READY",   "RUNNING", "PAUSED", "FINISHED", "TIME_LIMIT_REACHED", "EVENT_LIMIT_REACHED",
    "STOPPED", "FAILED"};

constexpr std::array<std::string_view, 6> agent_names{"",           "user",  "signal",
                                                      "no_replica", "crash", "reload"};

std::vector<std::string> explain(const Halt& halt) {
  switch (halt.by) {
    case Agent::user:
      if (halt.phase == finished) {
        return {"Finished by a user"};
      }
      return {halt.phase == paused ? "Paused by a user" : "Stopped by a user"};
    case Agent::signal:
      return {halt.phase == paused ? "The daemon was stopped by a signal" : "Stopped by a signal"};
    case Agent::no_replica:
      return {"There is currently no replica running this stream"};
    case Agent::crash:
      return {"The daemon ended unexpectedly"};
    case Agent::reload:
      return {"The stream left the configuration"};
    case Agent::none:
      break;
  }
  return halt.remark.empty() ? std::vector<std::string>() : std::vector{std::string(halt.remark)};
}

class Rules {
 public:
  Rules(const StreamState& state, WallTime now) : state_(state), now_(now) {}

  std::optional<Step> operator()(event::Start /*start*/) const {
    if (is_active(state_.phase)) {
      return std::nullopt;
    }
    return Step{.next = {.phase = running, .since = now_}, .effect = Effect::open};
  }

  std::optional<Step> operator()(Halt halt) const {
    if (state_.phase == paused) {
      const bool is_news = halt.by == Agent::no_replica && state_.resumes_unaided() &&
                           state_.by != Agent::no_replica;
      return halt.phase == stopped || is_news ? std::optional(arrive(halt)) : std::nullopt;
    }
    if (state_.phase != running || (state_.halt && !outranks(halt, *state_.halt))) {
      return std::nullopt;
    }
    // A run that cannot reach its systems has not succeeded by running out of time. While it is
    // opening, that remains to be seen.
    if (halt.phase == time_limit_reached && !state_.open) {
      if (!cannot_open()) {
        return std::nullopt;
      }
      halt = {.phase = failed};
    }
    return with(Effect::close, [&](StreamState& next) { next.halt = halt; });
  }

  std::optional<Step> operator()(event::Closed /*closed*/) const {
    return state_.halt ? std::optional(arrive(*state_.halt)) : std::nullopt;
  }

  std::optional<Step> operator()(event::Resume /*resume*/) const {
    if (state_.phase != paused) {
      return std::nullopt;
    }
    return Step{.next = {.phase = running, .since = now_, .finishing = state_.finishing},
                .effect = Effect::open};
  }

  std::optional<Step> operator()(event::Finish /*finish*/) const {
    return while_going(Effect::none, [](StreamState& next) { next.finishing = true; });
  }

  std::optional<Step> operator()(event::Opened /*opened*/) const {
    return while_going(Effect::none, [](StreamState& next) { next.open = true; });
  }

  std::optional<Step> operator()(event::Flowing /*flowing*/) const {
    return while_going(Effect::none, [](StreamState& next) {
      next = {.phase = running, .since = next.since, .finishing = next.finishing, .open = true};
    });
  }

  std::optional<Step> operator()(const event::Failed& failure) const {
    const bool lasting = failure.error.recovery == Recovery::needs_operator;
    return while_going(lasting ? Effect::close : Effect::close_and_back_off,
                       [&](StreamState& next) {
                         next.error = failure.error.text();
                         next.hints = failure.error.hints;
                         next.open = false;
                         next.failing_since = next.failing_since.value_or(now_);
                         ++next.failures;
                         next.halt = lasting ? std::optional(Halt{.phase = failed}) : std::nullopt;
                       });
  }

  std::optional<Step> operator()(event::RetryDue /*due*/) const {
    return while_going(Effect::open, [](StreamState& /*next*/) {});
  }

  /// A dataflow that is open again may yet prove itself.
  std::optional<Step> operator()(event::OutOfPatience /*over*/) const {
    return cannot_open() ? (*this)(Halt{.phase = failed}) : std::nullopt;
  }

  std::optional<Step> operator()(const event::WasReset& reset) const {
    return with(Effect::none, [&](StreamState& next) {
      next.since = now_;
      next.note = reset.note;
    });
  }

 private:
  /// An end outranks a pause, and a user's pause one that would end by itself.
  static bool outranks(Halt halt, Halt other) {
    return other.phase == paused &&
           (halt.phase != paused || (halt.by == Agent::user && other.by != Agent::user));
  }

  [[nodiscard]] bool cannot_open() const { return state_.failing_since && !state_.open; }

  [[nodiscard]] Step arrive(Halt halt) const {
    const bool fails = halt.phase == failed;
    return {.next = {.phase = halt.phase,
                     .since = now_,
                     .by = halt.by,
                     .error = fails ? state_.error : "",
                     .hints = fails ? state_.hints : explain(halt),
                     .finishing = state_.finishing && halt.phase == paused}};
  }

  template <typename Change>
  [[nodiscard]] Step with(Effect effect, const Change& change) const {
    Step step{.next = state_, .effect = effect};
    change(step.next);
    return step;
  }

  template <typename Change>
  [[nodiscard]] std::optional<Step> while_going(Effect effect, const Change& change) const {
    const bool going = state_.phase == running && !state_.halt;
    return going ? std::optional(with(effect, change)) : std::nullopt;
  }

  const StreamState& state_;
  WallTime now_;
};

}  // namespace

std::string_view name_of(Phase phase) {
  return phase_names.at(std::to_underlying(phase));
}

std::optional<Phase> phase_named(std::string_view name) {
  const auto* found = std::ranges::find_if(phase_names, [&](std::string_view candidate) {
    return std::ranges::equal(candidate, name, {}, {},
                              [](unsigned char letter) { return std::toupper(letter); });
  });
  if (found == phase_names.end()) {
    return std::nullopt;
  }
  return static_cast<Phase>(found - phase_names.begin());
}

std::string_view name_of(Agent agent) {
  return agent_names.at(std::to_underlying(agent));
}

Agent agent_named(std::string_view name) {
  const auto* found = std::ranges::find(agent_names, name);
  return found == agent_names.end() ? Agent::none : static_cast<Agent>(found - agent_names.begin());
}

std::optional<Step> step(const StreamState& state, const StreamEvent& event, WallTime now) {
  return std::visit(Rules(state, later_than(state.since, now)), event);
}

std::optional<StreamState> cut_off(const StreamState& state, Halt halt, WallTime now) {
  const StreamState halted = step(state, halt, now).value_or(Step{.next = state}).next;
  const StreamState closed = step(halted, event::Closed{}, now).value_or(Step{.next = halted}).next;
  return closed == state ? std::nullopt : std::optional(closed);
}

}  // namespace sinkd
