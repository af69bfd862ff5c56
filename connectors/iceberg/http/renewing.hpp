#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "core/model/call.hpp"
#include "core/model/error.hpp"

namespace sinkd::iceberg::http {

inline WallTime wall_time() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

/// Holds a token or keys, and fetches new ones before their `expires`, an optional WallTime.
template <typename Secret>
class Renewing {
 public:
  using Source = std::function<Result<Secret>(Call&)>;

  explicit Renewing(Source source) : source_(std::move(source)) {}

  Result<Secret> get(Call& call, WallTime now = wall_time()) {
    if (held_ && now < renewal_) {
      return *held_;
    }
    Result<Secret> fresh = source_(call);
    // Renewal starts early, so that a short outage of the source goes unnoticed.
    if (!fresh && held_ && now < held_->expires) {
      fresh = *held_;
    }
    if (fresh) {
      hold(*fresh, now);
    }
    return fresh;
  }

  void hold(Secret secret, WallTime now = wall_time()) {
    const std::optional<WallTime> end = secret.expires;
    renewal_ =
        end ? *end - std::clamp((*end - now) / 2, Duration::zero(), longest_lead) : WallTime::max();
    held_ = std::move(secret);
  }

  /// For when the server has rejected it.
  void forget() { held_.reset(); }

 private:
  static constexpr Duration longest_lead = std::chrono::minutes(5);

  Source source_;
  std::optional<Secret> held_;
  WallTime renewal_;
};

}  // namespace sinkd::iceberg::http
