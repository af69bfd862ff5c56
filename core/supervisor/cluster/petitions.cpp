#include "core/supervisor/cluster/petitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace sinkd {
namespace {

/// A daemon that has just started or thawed needs a moment to get its seat.
constexpr Duration patience_with_trouble = std::chrono::seconds(5);

}  // namespace

Petitions::Petitions(Loop& loop, std::string member, Clerk clerk, Kept kept,
                     std::function<void()> changed)
    : loop_(loop),
      member_(std::move(member)),
      clerk_(std::move(clerk)),
      kept_(std::move(kept)),
      changed_(std::move(changed)) {}

void Petitions::add(Petition petition) {
  const auto open =
      open_.insert(open_.end(), {.petition = std::move(petition), .since = loop_.now()});
  open->deadline = loop_.after(open->petition.patience, [this, open] {
    const std::string& job = open->petition.job;
    give_up(open,
            {.system = "sinkd",
             .cause = open->epoch ? fmt::format("the member that has '{}' has not answered", job)
                                  : fmt::format("no member is known to have '{}'", job),
             .hints = {"`sinkd status` shows whether the cluster is in trouble."}});
  });
  changed_();
}

void Petitions::follow(const Board* board, const std::optional<Error>& trouble) {
  for (auto next = open_.begin(); next != open_.end();) {
    follow(next++, board, trouble);
  }
  if (board != nullptr) {
    serve_others(*board);
  }
}

void Petitions::follow(Entry open, const Board* board, const std::optional<Error>& trouble) {
  const Petition& petition = open->petition;
  const bool watches = petition.kind == Petition::Kind::watch;
  if (board != nullptr && board->answers().contains(open->name) &&
      !board->answers().at(open->name).text.empty()) {
    close(open, board->answers().at(open->name).text);
    return;
  }
  if (petition.abandoned() ||
      (trouble && !watches && loop_.now() - open->since >= patience_with_trouble)) {
    give_up(open, trouble.value_or(Error{.system = "sinkd", .cause = "nobody waits for it"}));
    return;
  }
  std::optional<Epoch> epoch = kept_(petition.job);
  const bool here = watches && epoch;
  if (!here) {
    const auto placed = board != nullptr ? board->epoch_of(petition.job) : std::nullopt;
    epoch = placed ? std::optional(Epoch{.board = board->id(), .offset = *placed}) : std::nullopt;
  }
  if (!epoch || epoch == open->epoch) {
    return;
  }
  if (open->sent && petition.kind == Petition::Kind::once) {
    give_up(open,
            {.system = "sinkd",
             .cause = fmt::format("'{}' has moved meanwhile", petition.job),
             .hints = {fmt::format("`sinkd history {}` shows what happened.", petition.job)}});
  } else {
    address(open, *epoch, here);
  }
}

void Petitions::address(Entry open, const Epoch& epoch, bool here) {
  open->epoch = epoch;
  open->name = here ? "" : fmt::format("{}/{}", member_, ++last_number_);
  open->wanted = std::make_shared<bool>();
  if (here) {
    // An answer counts only while the job has not moved.
    const auto void_now = [this, wanted = std::weak_ptr(open->wanted), open] {
      return wanted.expired() || kept_(open->petition.job) != open->epoch;
    };
    clerk_(open->petition.text, void_now, [this, open, void_now](std::string text) {
      if (!void_now()) {
        close(open, std::move(text));
      }
    });
  }
}

void Petitions::serve_others(const Board& board) {
  std::erase_if(served_, [&](const auto& it) { return !board.asks().contains(it.first); });
  for (const auto& [name, ask] : board.asks()) {
    if (served_.contains(name) ||
        kept_(ask.job) != Epoch{.board = board.id(), .offset = ask.epoch}) {
      continue;
    }
    const std::weak_ptr slot = served_[name] = std::make_shared<std::optional<std::string>>();
    clerk_(
        ask.text, [slot] { return slot.expired(); },
        [this, slot](std::string text) {
          if (const auto answer = slot.lock()) {
            *answer = std::move(text);
            changed_();
          }
        });
  }
}

std::vector<Post> Petitions::posts(const Board& board) {
  std::vector<Post> posts;
  for (const auto& [name, answer] : served_) {
    if (const std::optional<std::string>& text = *answer) {
      posts.push_back(post_of(name, Answer{*text}));
    }
  }
  for (Open& open : open_) {
    if (!open.name.empty() && open.epoch && open.epoch->board == board.id()) {
      open.sent = true;
      posts.push_back(post_of(
          open.name,
          Ask{.job = open.petition.job, .epoch = open.epoch->offset, .text = open.petition.text}));
    }
  }
  const auto is_over = [this](const std::string& name) {
    return name.starts_with(member_ + "/") && std::ranges::count(open_, name, &Open::name) == 0;
  };
  for (const std::string& name : std::views::keys(board.asks()) | std::views::filter(is_over)) {
    posts.push_back(removal_of<Ask>(name));
  }
  for (const std::string& name : std::views::keys(board.answers()) | std::views::filter(is_over)) {
    posts.push_back(removal_of<Answer>(name));
  }
  return posts;
}

void Petitions::fail_all(const Error& error) {
  while (!open_.empty()) {
    give_up(open_.begin(), error);
  }
}

void Petitions::close(Entry open, Result<std::string> outcome) {
  loop_.post(std::bind_front(std::move(open->petition.answer), std::move(outcome)));
  open_.erase(open);
}

void Petitions::give_up(Entry open, Error why) {
  if (open->petition.kind != Petition::Kind::watch) {
    why.cause += open->sent ? "; the command may or may not take effect" : "; nothing was done";
  }
  close(open, fail(std::move(why)));
}

}  // namespace sinkd
