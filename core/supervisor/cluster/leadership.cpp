#include "core/supervisor/cluster/leadership.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd {
namespace {

constexpr Duration roll_keeps = std::chrono::seconds(3);
/// A member's offer can overtake the roll that first names it.
constexpr Duration absence{1000};
/// After an outage of the coordinator, each member must find its own way back.
constexpr Duration time_to_rejoin = std::chrono::seconds(5);
/// A job stays where it is put, so daemons that start or reload together are waited for.
constexpr Duration quiet_time = std::chrono::seconds(3);
constexpr Duration longest_gathering = std::chrono::seconds(10);

template <typename Content>
void remove_orphaned(const std::map<std::string, Content>& entries, const Board& board,
                     std::vector<Post>& posts) {
  for (const std::string& name : std::views::keys(entries)) {
    if (!board.offers().contains(name.substr(0, name.find('/')))) {
      posts.push_back(removal_of<Content>(name));
    }
  }
}

}  // namespace

void Leadership::hear(Roll roll, Instant asked_at) {
  if (!seated(asked_at)) {
    seated_since_ = asked_at;
    absent_since_.clear();
  }
  heard_at_ = asked_at;
  roll_ = std::move(roll);
}

void Leadership::offers_changed(const Board& board, Instant now) {
  edited_at_ = now;
  if (std::exchange(offers_, board.offers().size()) < offers_) {
    joined_at_ = now;
  }
}

bool Leadership::seated(Instant now) const {
  return heard_at_ && now - *heard_at_ < roll_keeps;
}

std::vector<Post> Leadership::decide(const Board& board, Instant now) {
  const bool early = gathering(board, now);
  std::optional<std::vector<Post>> posts = farewells(board);
  if (!seated(now) || leader(board) != member_ || !posts) {
    return {};
  }
  if (!posts->empty() || early) {
    return *posts;
  }
  for (const auto& [job, place] : board.due_moves()) {
    if (!place) {
      posts->push_back(removal_of<Place>(job));
    } else if (board.epoch_of(job) || board.all_members_have(job) ||
               now - edited_at_ >= quiet_time) {
      posts->push_back(post_of(job, *place));
    }
  }
  remove_orphaned(board.asks(), board, *posts);
  remove_orphaned(board.answers(), board, *posts);
  return *posts;
}

std::optional<std::vector<Post>> Leadership::farewells(const Board& board) {
  const Instant as_of = heard_at_.value_or(Instant());
  std::erase_if(absent_since_, [&](const auto& absent) {
    return roll_.contains(absent.first) || !board.offers().contains(absent.first);
  });
  std::vector<Post> posts;
  bool in_doubt = false;
  for (const auto& [member, offer] : board.offers()) {
    if (is_superseded(offer, board.offers())) {
      posts.push_back(removal_of<Offer>(member));
    } else if (!roll_.contains(member)) {
      const Instant since = absent_since_.try_emplace(member, as_of).first->second;
      in_doubt = in_doubt || as_of - since < absence || as_of - seated_since_ < time_to_rejoin;
      posts.push_back(removal_of<Offer>(member));
    }
  }
  return in_doubt ? std::nullopt : std::optional(posts);
}

/// Only a cluster in which nothing is kept yet gathers, and only once.
bool Leadership::gathering(const Board& board, Instant now) {
  const bool at_work =
      std::ranges::any_of(std::views::values(board.places()), [&](const Place& place) {
        return board.members().contains(place.member) && roll_.contains(place.member);
      });
  const bool long_enough =
      now - joined_at_ >= quiet_time || now - seated_since_ >= longest_gathering;
  gathered_ =
      gathered_ || at_work || (seated(now) && board.offers().contains(member_) && long_enough);
  return !gathered_;
}

}  // namespace sinkd
