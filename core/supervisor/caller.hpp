#pragma once

#include <string>
#include <type_traits>

#include "core/model/text.hpp"
#include "core/supervisor/hosted.hpp"

namespace sinkd {

/// One attempt's calls to one connector, one at a time. Every error, and every call that neither
/// returns nor moves in time, goes to one handler.
template <typename Connector>
class Caller {
 public:
  using OnError = std::function<void(Error)>;

  Caller(Loop& loop, Hosted<Connector>& hosted, std::string system, Duration patience,
         OnError on_error)
      : loop_(loop),
        hosted_(hosted),
        system_(std::move(system)),
        patience_(patience),
        on_error_(std::move(on_error)) {}

  /// `work(connector, call)` runs on the lane, so it must own what it uses. On success its value
  /// goes to `then`. `activity` reads like "committing".
  template <typename Work, typename Then>
  void call(const char* activity, Work work, Then then) {
    call(activity, patience_, std::move(work), std::move(then));
  }

  template <typename Work, typename Then>
  void call(const char* activity, Duration patience, Work work, Then then) {
    using Value = std::invoke_result_t<Work, Connector&, Call&>::value_type;
    if (lifetime_.ended()) {
      return;
    }
    stop_ = {};
    watch(activity, patience, loop_.now());
    hosted_.template call<Value>(
        patience, stop_.get_token(), std::move(work),
        lifetime_.guard([this, then = std::move(then)](Result<Value> result) mutable {
          watchdog_.reset();
          if (Task next = std::exchange(next_, nullptr); next && result) {
            next();
          }
          if (!result) {
            on_error_(std::move(result.error()));
          } else if constexpr (std::is_void_v<Value>) {
            then();
          } else {
            then(std::move(*result));
          }
        }));
  }

  /// Lets `task` make the very next call. One task at a time may wait.
  void when_free(Task task) {
    if (busy()) {
      next_ = std::move(task);
    } else {
      task();
    }
  }

  [[nodiscard]] bool busy() const { return watchdog_ != nullptr; }
  [[nodiscard]] bool ready() const { return !busy() && !lifetime_.ended(); }

  /// Asks the call under way to return now.
  void interrupt() { stop_.request_stop(); }

  /// Nothing more is called, and nothing more is heard.
  void hang_up() {
    interrupt();
    watchdog_.reset();
    lifetime_.end();
  }

 private:
  /// The connector gets the first word, since its own time-out knows the cause.
  static constexpr Duration head_start{500};

  void watch(const char* activity, Duration patience, Instant since) {
    watchdog_ = loop_.at(since + patience + head_start, [this, activity, patience, since] {
      if (hosted_.pulse().at > since) {
        watch(activity, patience, hosted_.pulse().at);
        return;
      }
      on_error_(
          {.system = system_,
           .cause = "nothing has moved for " + duration_text(patience_) + " while " + activity,
           .hints = {"Check that the system answers. If it is only slow, raise `stall_after`."}});
    });
  }

  Loop& loop_;
  Hosted<Connector>& hosted_;
  std::string system_;
  Duration patience_;
  OnError on_error_;
  std::stop_source stop_;
  Timer watchdog_;
  Task next_;
  Lifetime lifetime_;
};

}  // namespace sinkd
