#include "core/supervisor/journal.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

using namespace std::chrono_literals;

constexpr Duration at_once = 0ms;
constexpr Duration counters_delay = 250ms;
constexpr Duration retry_delay = 1s;
constexpr Duration pause_in_forgetting = 5ms;
constexpr Duration hung_after = 5s;

template <typename T>
void prepend(std::vector<T>& later, std::vector<T>& earlier) {
  later.insert(later.begin(), std::make_move_iterator(earlier.begin()),
               std::make_move_iterator(earlier.end()));
}

void put_back(Changes& later, Changes earlier) {
  later.node = later.node ? later.node : earlier.node;
  later.intent = later.intent ? later.intent : earlier.intent;
  later.sinks.merge(earlier.sinks);
  prepend(later.transitions, earlier.transitions);
  later.streams.merge(earlier.streams);
  prepend(later.stream_transitions, earlier.stream_transitions);
  prepend(later.rejections, earlier.rejections);
}

}  // namespace

Journal::Journal(Loop& loop, Save save, Log log)
    : loop_(loop),
      save_(std::move(save)),
      log_(std::move(log)),
      lane_(loop.make_lane("state")),
      waiters_(loop) {}

void Journal::remember_node(std::string node) {
  waiting_.node = std::move(node);
  changed(at_once);
}

void Journal::remember(Intent intent) {
  waiting_.intent = std::move(intent);
  changed(at_once);
}

void Journal::remember(const SinkRecord& sink) {
  waiting_.sinks[sink.number] = sink;
  changed(counters_delay);
}

void Journal::append(Transition transition) {
  keep_bounded(waiting_.transitions);
  waiting_.transitions.push_back(transition);
  changed(at_once);
  flush(std::bind_front(audience_, std::move(transition)));
}

void Journal::remember(const StreamRecord& stream) {
  waiting_.streams[stream.number] = stream;
  changed(counters_delay);
}

void Journal::append(StreamTransition transition) {
  keep_bounded(waiting_.stream_transitions);
  waiting_.stream_transitions.push_back(transition);
  changed(at_once);
  flush(std::bind_front(audience_, std::move(transition)));
}

void Journal::append(Rejection rejection) {
  keep_bounded(waiting_.rejections);
  waiting_.rejections.push_back(std::move(rejection));
  changed(at_once);
}

void Journal::forget_before(WallTime time) {
  const bool under_way = std::exchange(forgetting_before_, time).has_value();
  if (!under_way) {
    forget_some();
  }
}

void Journal::flush(Task done, Duration patience) {
  if (write_due_) {
    write_due_ = loop_.now();
    changed(at_once);
  }
  waiters_.add([this, given = given_] { return tried_ >= given; }, patience,
               [done = std::move(done)](bool /*in_time*/) mutable { done(); });
}

std::optional<Error> Journal::trouble() const {
  const bool hung = writing_since_ && loop_.now() - *writing_since_ > hung_after;
  if (!failure_ && !hung) {
    return std::nullopt;
  }
  Error error = hung ? Error{.cause = "the disk does not answer"} : failure_.value_or(Error{});
  error.system = "sinkd";
  error.cause.insert(0, "cannot write the state database: ");
  error.hints.push_back(fmt::format(
      "{}Delivery goes on, and history waits in memory; {} rows have been given up.",
      error.hints.empty() ? "Free or repair the state folder's disk. " : "", discarded_));
  return error;
}

void Journal::changed(Duration within) {
  ++given_;
  const Instant due = loop_.now() + (failure_ ? retry_delay : within);
  const bool sooner = !write_due_ || due < *write_due_;
  if (sooner) {
    write_due_ = due;
  }
  if (!writing_since_ && (sooner || write_due_ <= loop_.now())) {
    timer_ = loop_.at(write_due_.value_or(due), [this] { write(); });
  }
}

void Journal::write() {
  write_due_.reset();
  writing_since_ = loop_.now();
  const auto changes = std::make_shared<Changes>(std::exchange(waiting_, {}));
  loop_.offload(
      *lane_, [save = save_, changes] { return save(*changes); },
      lifetime_.guard([this, changes, given = given_](const Result<Saved>& result) {
        tried_ = given;
        on_written(std::move(*changes), result);
      }));
}

void Journal::on_written(Changes changes, const Result<Saved>& result) {
  writing_since_.reset();
  if (result && failure_) {
    log_(LogLevel::info,
         fmt::format("the state database can be written again; {} rows were given up", discarded_));
  } else if (!result && !failure_) {
    log_(LogLevel::error, "cannot write the state database: " + result.error().cause);
  }
  failure_ = result ? std::nullopt : std::optional(result.error());
  if (!result) {
    put_back(waiting_, std::move(changes));
    write_due_ = write_due_.value_or(loop_.now() + retry_delay);
  }
  if (write_due_) {
    timer_ = loop_.at(*write_due_, [this] { write(); });
  }
  waiters_.check();
}

void Journal::forget_some() {
  loop_.offload(
      *lane_, [save = save_, time = forgetting_before_] { return save({.forget_before = time}); },
      lifetime_.guard([this](const Result<Saved>& saved) {
        if (saved && saved->more_to_forget) {
          forgetting_timer_ = loop_.after(pause_in_forgetting, [this] { forget_some(); });
          return;
        }
        forgetting_before_.reset();
        if (!saved && !failure_) {
          log_(LogLevel::warning, "cannot remove old history: " + saved.error().cause);
        }
      }));
}

template <typename T>
void Journal::keep_bounded(std::vector<T>& waiting) {
  if (waiting.size() >= max_waiting && trouble()) {
    const std::size_t excess = waiting.size() - (max_waiting * 9 / 10);
    waiting.erase(waiting.begin(), waiting.begin() + excess);
    discarded_ += excess;
  }
}

}  // namespace sinkd
