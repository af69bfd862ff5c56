#pragma once

#include <deque>

#include "core/supervisor/waiters.hpp"
#include "daemon/http/message.hpp"

namespace sinkd {

/// The recent events of one kind, and those who follow them. A follower is only a place among the
/// events, so one that falls behind holds nothing up, and is told how many it has missed.
class Feed {
 public:
  struct Event {
    std::string job;
    int weight = 0;
    std::string json;
  };
  struct Interest {
    std::optional<std::string> job;
    int least_weight = 0;
    std::size_t past_events = 0;  ///< How many to begin with.
  };

  static constexpr std::size_t kept_events = 2000;

  explicit Feed(Loop& loop) : waiters_(loop) {}

  void publish(Event event);
  /// Those that are kept, as a JSON array.
  [[nodiscard]] http::Response recent(const Interest& interest) const;
  /// Server-sent events.
  http::Response follow(Interest interest);

 private:
  struct Follower {
    Interest interest;
    std::uint64_t next = 0;
  };

  [[nodiscard]] std::uint64_t end() const { return first_ + events_.size(); }
  [[nodiscard]] std::uint64_t start_for(const Interest& interest) const;
  /// Passes by what is of no interest.
  bool has_news(Follower& follower) const;
  http::Piece news_for(Follower& follower) const;

  std::deque<Event> events_;
  std::uint64_t first_ = 0;
  Waiters waiters_;
};

}  // namespace sinkd
