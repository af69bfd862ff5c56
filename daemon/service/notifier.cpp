#include "daemon/service/notifier.hpp"

#include <fmt/format.h>
#include <systemd/sd-daemon.h>

#include "core/model/text.hpp"

namespace sinkd {
namespace {

constexpr Duration status_interval{500};
/// systemd discards a message of over 4096 bytes, with the watchdog's part of it.
constexpr std::size_t longest_status = 1000;

std::optional<Duration> watchdog_timeout() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) {
    return std::nullopt;
  }
  return std::chrono::ceil<Duration>(std::chrono::microseconds(microseconds));
}

std::string status_assignment(std::string_view text) {
  // Cutting may split a character, and systemd takes only valid UTF-8.
  return "STATUS=" + printable(text.substr(0, longest_status));
}

/// `3 sinks: 2 running, 1 stalled`.
template <typename State>
std::string census(std::string_view kind, const std::map<State, int>& counts) {
  std::vector<std::string> parts;
  int total = 0;
  for (const auto& [state, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(state)));
    total += count;
  }
  return fmt::format("{} {}{}{}{}", total, kind, total == 1 ? "" : "s", total == 0 ? "" : ": ",
                     fmt::join(parts, ", "));
}

}  // namespace

Notifier::Notifier(Surroundings& around, const Supervisor& supervisor)
    : around_(around),
      supervisor_(supervisor),
      lane_(around.loop.make_lane("systemd")),
      watchdog_(watchdog_timeout()) {}

void Notifier::ready() {
  if (!stopping_) {
    told_ = status();
    send("READY=1\n" + status_assignment(told_));
    timer_ = around_.loop.after(Duration::zero(), [this] { tick(); });
  }
}

void Notifier::reloading() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(around_.loop.now());
  send(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.time_since_epoch().count()));
}

void Notifier::stopping() {
  stopping_ = true;
  send("STOPPING=1\nSTATUS=stopping");
}

void Notifier::report_failure(std::string_view cause) {
  sd_notify(0, status_assignment(cause).c_str());
}

void Notifier::tick() {
  const Duration interval = std::min(status_interval, watchdog_.value_or(Duration::max()) / 3);
  timer_ = around_.loop.after(interval, [this] { tick(); });
  if (unsent_ > 1) {
    return;
  }
  if (watchdog_) {
    send("WATCHDOG=1");
  }
  if (const std::string now = status(); !stopping_ && std::exchange(told_, now) != now) {
    send(status_assignment(now));
  }
}

void Notifier::send(std::string assignments) {
  ++unsent_;
  around_.loop.offload(
      *lane_, [assignments = std::move(assignments)] { return sd_notify(0, assignments.c_str()); },
      [this](int /*sent*/) { --unsent_; });
}

std::string Notifier::status() const {
  std::map<Status, int> sinks;
  const SinkRecord* first_failing = nullptr;
  for (const Sink* sink : supervisor_.all<Sink>()) {
    const SinkState& state = sink->record().state;
    // A retry is part of the stall, or else the line would flicker.
    const bool failing = state.failing_since && state.placed();
    ++sinks[failing ? Status::stalled : state.status];
    if (failing && (!first_failing || state.failing_since < first_failing->state.failing_since)) {
      first_failing = &sink->record();
    }
  }
  std::map<Phase, int> streams;
  std::string cause;
  for (const Stream* stream : supervisor_.all<Stream>()) {
    ++streams[stream->state().phase];
    if (cause.empty() && !stream->state().error.empty()) {
      cause = fmt::format("; {}: {}", stream->record().name, stream->state().error);
    }
  }
  if (first_failing != nullptr) {
    cause = fmt::format("; {}: {}", first_failing->name, first_failing->state.last_error);
  }
  const std::optional<Error> trouble = around_.trouble();
  return census("sink", sinks) + (streams.empty() ? "" : "; " + census("stream", streams)) +
         (trouble ? "; " + trouble->cause : "") + cause;
}

}  // namespace sinkd
