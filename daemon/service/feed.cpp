#include "daemon/service/feed.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

constexpr std::size_t piece_bytes = 16 << 10;
/// So that a follower can tell a quiet daemon from a hung one.
constexpr Duration longest_silence = std::chrono::seconds(5);
constexpr std::string_view sign_of_life = ":\n\n";

bool matches(const Feed::Event& event, const Feed::Interest& interest) {
  return event.weight >= interest.least_weight && (!interest.job || event.job == *interest.job);
}

}  // namespace

void Feed::publish(Event event) {
  if (events_.size() == kept_events) {
    events_.pop_front();
    ++first_;
  }
  events_.push_back(std::move(event));
  waiters_.check();
}

http::Response Feed::recent(const Interest& interest) const {
  std::string rows;
  for (std::uint64_t number = start_for(interest); number < end(); ++number) {
    if (const Event& event = events_[number - first_]; matches(event, interest)) {
      rows += (rows.empty() ? "" : ",") + event.json;
    }
  }
  return {.document = {{.type = http::json_type, .text = "[" + rows + "]\n"}}};
}

http::Response Feed::follow(Interest interest) {
  const std::uint64_t start = start_for(interest);
  auto rest = [this, follower = std::make_shared<Follower>(std::move(interest), start)](
                  std::function<void(http::Piece)> take) {
    waiters_.add([this, follower] { return has_news(*follower); }, longest_silence,
                 [this, follower, take = std::move(take)](bool) { take(news_for(*follower)); });
  };
  return {.document = {{.type = http::event_stream,
                        .text = std::string(sign_of_life),
                        .rest = std::move(rest)}}};
}

std::uint64_t Feed::start_for(const Interest& interest) const {
  std::uint64_t start = end();
  for (std::size_t found = 0; found < interest.past_events && start > first_;) {
    found += matches(events_[--start - first_], interest) ? 1 : 0;
  }
  return start;
}

bool Feed::has_news(Follower& follower) const {
  while (follower.next >= first_ && follower.next < end() &&
         !matches(events_[follower.next - first_], follower.interest)) {
    ++follower.next;
  }
  return follower.next < end();
}

http::Piece Feed::news_for(Follower& follower) const {
  if (follower.next < first_) {
    const std::uint64_t missed = first_ - follower.next;
    follower.next = first_;
    return {.text = fmt::format("event: behind\ndata: {{\"missed\":{}}}\n\n", missed)};
  }
  std::string text;
  while (text.size() < piece_bytes && has_news(follower)) {
    text += fmt::format("data: {}\n\n", events_[follower.next++ - first_].json);
  }
  return {.text = text.empty() ? std::string(sign_of_life) : text};
}

}  // namespace sinkd
