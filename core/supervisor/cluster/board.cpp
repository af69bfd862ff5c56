#include "core/supervisor/cluster/board.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd {

template <typename Content, typename Counts>
bool Board::file(const Post& post, std::map<std::string, Content>& entries, Counts counts) {
  const std::optional<std::string> name = name_in<Content>(post.key);
  if (!name) {
    return false;
  }
  if (!post.value) {
    entries.erase(*name);
    return true;
  }
  auto content = content_of<Content>(*post.value);
  if (!content && content.error() == Unreadable::newer) {
    too_new_.insert(post.key);
  }
  if (!content || !counts(*name, *content)) {
    return false;
  }
  entries[*name] = std::move(*content);
  return true;
}

bool Board::take(const ForumReader::Notice& notice) {
  const Post& post = notice.post;
  too_new_.erase(post.key);
  if (post.value) {
    texts_[post.key] = *post.value;
  } else {
    texts_.erase(post.key);
  }
  const auto always = [](const std::string&, const auto&) { return true; };
  const auto with_its_epoch = [&](const std::string&, Place& place) {
    place.epoch = notice.offset;
    return true;
  };
  const auto by_the_keeper = [this](const std::string& job, const Standing& standing) {
    return standing.epoch >= epoch_of(job).value_or(0);
  };
  // One that comes too late is kept, empty, so that it gets removed.
  const auto in_time = [this](const std::string& name, Answer& answer) {
    const auto ask = asks_.find(name);
    if (ask == asks_.end() || ask->second.epoch != epoch_of(ask->second.job)) {
      answer.text.clear();
    }
    return true;
  };
  if (file(post, offers_, always)) {
    members_ = admitted(offers_);
    return true;
  }
  return file(post, places_, with_its_epoch) || file(post, standings_, by_the_keeper) ||
         file(post, witnesses_, always) || file(post, asks_, always) ||
         file(post, answers_, in_time);
}

bool Board::holds(const Post& post) const {
  const auto text = texts_.find(post.key);
  return text == texts_.end() ? !post.value : text->second == post.value;
}

std::optional<std::uint64_t> Board::epoch_of(const std::string& job) const {
  const auto place = places_.find(job);
  return place == places_.end() ? std::nullopt : std::optional(place->second.epoch);
}

std::map<std::string, std::optional<Place>> Board::due_moves() const {
  std::map<std::string, Past> pasts;
  for (const auto& [job, standing] : standings_) {
    pasts[job] = {.fingerprint = standing.fingerprint, .failed_with = standing.failed_with};
  }
  return moves(members_, places_, pasts);
}

bool Board::all_members_have(const std::string& job) const {
  return std::ranges::all_of(std::views::values(members_),
                             [&](const Offer& offer) { return offer.jobs.contains(job); });
}

}  // namespace sinkd
