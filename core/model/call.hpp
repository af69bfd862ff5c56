#pragma once

#include <algorithm>
#include <functional>
#include <stop_token>
#include <string_view>
#include <utility>

#include "core/model/time.hpp"

namespace sinkd {

/// Bounds one blocking call to a connector. The callee waits in short steps, or on the stop token,
/// and once the call is over returns an error that says what it was waiting for.
class Call {
 public:
  using Observer = std::function<void(std::string_view activity)>;

  explicit Call(Duration patience, std::stop_token stop = {}, Observer on_moved = {})
      : patience_(patience), stop_(std::move(stop)), on_moved_(std::move(on_moved)) {}

  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }
  [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
  [[nodiscard]] bool over() const { return stopped() || remaining() == Duration::zero(); }
  [[nodiscard]] Duration patience() const { return patience_; }
  [[nodiscard]] Duration remaining() const {
    return std::max(Duration::zero(), std::chrono::ceil<Duration>(deadline_ - now()));
  }

  /// Slow work that is really advancing, such as a long scan, starts its patience afresh.
  /// `activity` reads like "reading the progress topic". Cheap enough for each chunk of work.
  void moved(std::string_view activity) {
    deadline_ = now() + patience_;
    if (on_moved_ && now() >= next_report_) {
      next_report_ = now() + patience_ / 4;
      on_moved_(activity);
    }
  }

 private:
  static Instant now() { return std::chrono::steady_clock::now(); }

  Duration patience_;
  std::stop_token stop_;
  Observer on_moved_;
  Instant deadline_ = now() + patience_;
  Instant next_report_ = now() + patience_ / 8;
};

}  // namespace sinkd
