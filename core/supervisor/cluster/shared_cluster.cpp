#include "core/supervisor/cluster/shared_cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sinkd {
namespace {

/// A namesake that is an earlier run of this daemon leaves the roll within this time.
constexpr Duration patience_with_namesake = std::chrono::seconds(12);

}  // namespace

SharedCluster::SharedCluster(std::string name, Neighbours neighbours)
    : name_(std::move(name)),
      around_(std::move(neighbours)),
      member_(fmt::format("{}.{}", around_.host.node, around_.host.self.run)),
      log_(around_.host.log_for("")),
      offer_{.node = around_.host.node,
             .description = around_.host.self.description,
             .home = around_.host.self.view + " " + around_.host.self.state_dir,
             .since = around_.loop.wall_time()},
      leadership_(member_),
      petitions_(
          around_.loop, member_, around_.clerk,
          // What is stranded can at least be waited for here.
          [this](const std::string& job) {
            return is_stranded(job) ? Epoch{} : epoch_if_kept(job);
          },
          [this] { reconcile_soon(); }) {}

void SharedCluster::connect(const ForumPlan& plan) {
  if (std::exchange(digest_, plan.digest) == plan.digest && link_) {
    return;
  }
  informed_ = at_end_ = false;
  const auto on_tick = [this] {
    has_to_speak_ = true;
    reconcile();
    log_news();
  };
  link_ = std::make_unique<ForumLink>(
      around_.loop, plan, member_, log_,
      ForumLink::Listener{.roll =
                              [this](Roll roll, Instant asked_at) {
                                leadership_.hear(std::move(roll), asked_at);
                                if (!board_.offers().contains(member_)) {
                                  reconcile_soon();
                                }
                              },
                          .page = std::bind_front(&SharedCluster::read, this),
                          .written = [this] { reconcile(); },
                          .tick = on_tick});
}

void SharedCluster::offer(std::vector<std::string> replicas,
                          std::map<std::string, Offer::Job> jobs) {
  for (const std::string& job : std::views::keys(offer_.jobs)) {
    if (!jobs.contains(job)) {
      // Its end is the cluster's news only if nobody is left to go on with it.
      if (!other_node_with(job)) {
        tell(job);
      } else if (const std::optional<Epoch> epoch = epoch_if_kept(job)) {
        dropped_[job] = epoch->offset;
      }
      kept_.erase(job);
    }
  }
  offer_.replicas = std::move(replicas);
  offer_.jobs = std::move(jobs);
  for (const std::string& job : std::views::keys(offer_.jobs)) {
    if (const auto kept = kept_.find(job); kept == kept_.end()) {
      around_.jobs.stand_by(job);
      mirror_if_kept_elsewhere(job);
    } else {
      // A replica goes at once, coordinator or not.
      std::string& replica = kept->second.replica;
      const bool dropped = !replica.empty() && std::ranges::count(offer_.replicas, replica) == 0;
      replica = dropped ? "" : replica;
      assign(job, dropped);
    }
  }
  reconcile_soon();
}

void SharedCluster::tell(const std::string& job) {
  if (std::optional<Post> post = standing_of(job); post && !link_->trouble()) {
    link_->post(std::move(*post));
  }
}

void SharedCluster::witness(const std::string& progress_key, std::uint64_t generation) {
  witnesses_[progress_key] = generation;
  reconcile_soon();
}

void SharedCluster::hand_over(const std::string& job) {
  offer_.is_leaving = true;
  offer_.jobs.erase(job);
  reconcile_soon();
}

void SharedCluster::leave(Task done) {
  closed_ = left_ = true;
  for (Post& post : own_posts()) {
    link_->post(std::move(post));
  }
  link_->post(removal_of<Offer>(member_));
  petitions_.fail_all(
      {.system = "sinkd", .cause = fmt::format("this daemon is leaving the cluster '{}'", name_)});
  link_->leave(std::move(done));
}

bool SharedCluster::settled() const {
  if (trouble()) {
    return true;
  }
  const auto waits_for_others = [this](const std::string& job) {
    return !board_.epoch_of(job) && !board_.all_members_have(job);
  };
  const auto keeper_has_spoken = [this](const std::string& job) {
    const auto standing = board_.standings().find(job);
    return !board_.epoch_of(job) ||
           (standing != board_.standings().end() && standing->second.epoch == board_.epoch_of(job));
  };
  if (!informed_ || !board_.holds(post_of(member_, offer_))) {
    return false;
  }
  const auto moves = board_.due_moves();
  return std::ranges::all_of(std::views::keys(moves), waits_for_others) &&
         std::ranges::all_of(std::views::keys(offer_.jobs), keeper_has_spoken);
}

std::optional<Epoch> SharedCluster::epoch_if_kept(const std::string& job) const {
  const auto kept = kept_.find(job);
  return kept == kept_.end() ? std::nullopt : std::optional(kept->second.epoch);
}

std::optional<Error> SharedCluster::trouble() const {
  if (const std::optional<Error> error = link_->trouble()) {
    return Error{.system = error->system,
                 .cause = fmt::format("the coordinator of cluster '{}' is out of reach: {}", name_,
                                      error->cause),
                 .hints = error->hints.empty() ? std::vector<std::string>{"Check its connection."}
                                               : error->hints};
  }
  if (!board_.too_new().empty()) {
    return Error{.system = "sinkd",
                 .cause = fmt::format("the entry '{}' of cluster '{}' has a newer format than this "
                                      "release's version {}",
                                      *board_.too_new().begin(), name_, posts_version),
                 .hints = {"Run the newer release of sinkd that wrote it."}};
  }
  return refusal();
}

std::optional<Error> SharedCluster::refusal() const {
  for (const Offer& offer : std::views::values(board_.members())) {
    if (informed_ && offer.node == offer_.node && offer.home != offer_.home) {
      return Error{
          .system = "sinkd",
          .cause = fmt::format("cluster '{}' refuses this daemon, since another member has "
                               "the node name '{}': {}",
                               name_, offer_.node, offer.description),
          .hints = {"Give each daemon its own `node`, and restart this one.",
                    "If the other has just died, this one joins by itself in a few seconds."}};
    }
  }
  return std::nullopt;
}

bool SharedCluster::is_stranded(const std::string& job) const {
  const bool is_refused = refusal() && around_.loop.now() - admitted_at_ > patience_with_namesake;
  return !kept_.contains(job) && (is_refused || (board_.members().empty() && link_->trouble()));
}

std::vector<std::string> SharedCluster::warnings(const std::string& job) const {
  std::vector<std::string> lines = disagreements_on(job, offer_, board_.members());
  if (const std::optional<Error> error = trouble()) {
    const bool stale = link_->trouble() && !kept_.contains(job);
    lines.push_back((stale ? "this status may be out of date: " : "") + error->cause);
  }
  return lines;
}

SharedCluster::Disagreements SharedCluster::disagreements() const {
  std::set<std::string> jobs;
  for (const Offer& offer : std::views::values(board_.members())) {
    const auto names = std::views::keys(offer.jobs);
    jobs.insert(names.begin(), names.end());
  }
  Disagreements found;
  for (const std::string& job : jobs) {
    if (auto lines = disagreements_on(job, offer_, board_.members()); !lines.empty()) {
      found[job] = std::move(lines);
    }
  }
  return found;
}

std::optional<Error> SharedCluster::objection_to_release(const std::string& job) const {
  if (const auto node = other_node_with(job); node && !kept_.contains(job)) {
    return Error{.system = "sinkd",
                 .cause = fmt::format("node {} still has '{}'", *node, job),
                 .hints = {"Remove it from every member's configuration first."}};
  }
  return trouble();
}

std::optional<Error> SharedCluster::objection_to_starting_over(const std::string& job) const {
  const auto lines = disagreements_on(job, offer_, board_.members());
  if (lines.empty()) {
    return std::nullopt;
  }
  return Error{
      .system = "sinkd",
      .cause = fmt::format("'{}' might start over with the wrong settings: {}", job, lines.front()),
      .hints = {"Give every member the same configuration first, and reload each."}};
}

std::optional<std::string> SharedCluster::other_node_with(const std::string& job) const {
  for (const auto& [member, offer] : board_.members()) {
    if (member != member_ && offer.jobs.contains(job)) {
      return offer.node;
    }
  }
  return std::nullopt;
}

void SharedCluster::read(const ForumReader::Page& page) {
  if (page.begins) {
    board_ = Board(*page.begins);
    informed_ = false;
  }
  for (const ForumReader::Notice& notice : page.notices) {
    const bool counts = board_.take(notice);
    if (counts && informed_) {
      hear(notice.post.key);
    }
    // Answering each standing with the next would never end.
    has_to_speak_ = has_to_speak_ || !name_in<Standing>(notice.post.key);
  }
  at_end_ = page.at_end;
  if (at_end_ && !std::exchange(informed_, true)) {
    leadership_.offers_changed(board_, around_.loop.now());
    for (const std::string& progress_key : std::views::keys(board_.witnesses())) {
      adopt_witness(progress_key);
    }
    for (const std::string& job : std::views::keys(offer_.jobs)) {
      let_go_if_moved(job);
      mirror_if_kept_elsewhere(job);
    }
  }
  reconcile();
}

void SharedCluster::hear(const std::string& key) {
  if (name_in<Offer>(key)) {
    leadership_.offers_changed(board_, around_.loop.now());
    for (const std::string& job : std::views::keys(offer_.jobs)) {
      mirror_if_kept_elsewhere(job);  // This daemon may have been refused until now.
    }
  } else if (const auto placed = name_in<Place>(key)) {
    let_go_if_moved(*placed);
  } else if (const auto job = name_in<Standing>(key)) {
    mirror(*job);
  } else if (const auto progress_key = name_in<Witness>(key)) {
    adopt_witness(*progress_key);
  }
}

void SharedCluster::mirror(const std::string& job) {
  const auto standing = board_.standings().find(job);
  if (closed_ || kept_.contains(job) || !offer_.jobs.contains(job) || refusal() ||
      standing == board_.standings().end()) {
    return;
  }
  std::set<std::string>& paused = around_.intent.paused;
  if (standing->second.paused_by_user ? paused.insert(job).second : paused.erase(job) > 0) {
    around_.journal.remember(around_.intent);
  }
  around_.jobs.mirror(job, standing->second);
}

/// The last word of a keeper that has gone may be `running`, which is not true any more.
void SharedCluster::mirror_if_kept_elsewhere(const std::string& job) {
  const auto place = board_.places().find(job);
  if (informed_ && place != board_.places().end() && place->second.member != member_) {
    const auto keeper = board_.members().find(place->second.member);
    if (keeper != board_.members().end() && keeper->second.home != offer_.home) {
      mirror(job);
    }
  }
}

void SharedCluster::adopt_witness(const std::string& progress_key) {
  const auto witness = board_.witnesses().find(progress_key);
  if (witness == board_.witnesses().end() || witnesses_.contains(progress_key)) {
    return;
  }
  const std::uint64_t generation = witness->second.generation;
  if (std::exchange(around_.intent.witnesses[progress_key], generation) != generation) {
    around_.journal.remember(around_.intent);
  }
}

void SharedCluster::let_go_if_moved(const std::string& job) {
  const auto place = board_.places().find(job);
  if (place != board_.places().end() && place->second.member != member_ && kept_.erase(job) > 0 &&
      !closed_) {
    around_.jobs.stand_by(job);
  }
}

void SharedCluster::take_up_places() {
  for (const auto& [job, place] : board_.places()) {
    const Epoch epoch{.board = board_.id(), .offset = place.epoch};
    const bool has_replica =
        place.replica.empty() || std::ranges::count(offer_.replicas, place.replica) > 0;
    const std::string replica = has_replica ? place.replica : "";
    const auto kept = kept_.find(job);
    if (place.member != member_ || !offer_.jobs.contains(job) ||
        (kept != kept_.end() && kept->second.epoch == epoch && kept->second.replica == replica)) {
      continue;
    }
    mirror(job);
    const std::string former =
        std::exchange(kept_[job], {.replica = replica, .epoch = epoch}).replica;
    assign(job, !former.empty() && former != replica);
    has_to_speak_ = true;
  }
}

void SharedCluster::assign(const std::string& job, bool replica_dropped) {
  Assignment assignment = kept_.at(job);
  assignment.paused_by_user = around_.intent.paused.contains(job);
  assignment.replica_dropped = replica_dropped;
  around_.jobs.assign(job, assignment);
}

void SharedCluster::reconcile() {
  if (left_) {
    return;
  }
  if (!refusal()) {
    admitted_at_ = around_.loop.now();
  }
  const bool up_to_date = informed_ && at_end_ && board_.too_new().empty();
  const std::optional<Error> obstacle = trouble();
  if (up_to_date && !closed_) {
    take_up_places();
  }
  for (const std::string& job : std::views::keys(offer_.jobs)) {
    if (obstacle && !closed_ && is_stranded(job)) {
      around_.jobs.strand(job, *obstacle);
    }
  }
  petitions_.follow(up_to_date && !refusal() ? &board_ : nullptr, obstacle);
  if (up_to_date && !link_->busy() && std::exchange(has_to_speak_, false)) {
    speak();
  }
  around_.changed();
}

void SharedCluster::reconcile_soon() {
  has_to_speak_ = true;
  soon_ = around_.loop.after(Duration::zero(), [this] { reconcile(); });
}

void SharedCluster::speak() {
  const Instant now = around_.loop.now();
  if (!leadership_.seated(now)) {
    return;
  }
  std::erase_if(witnesses_, [this](const auto& witness) {
    return board_.holds(post_of(witness.first, Witness{witness.second}));
  });
  for (const auto& [member, earlier] : board_.offers()) {
    if (member != member_ && earlier.home == offer_.home) {
      offer_.since = std::max(offer_.since, earlier.since + Duration(1));  // Clocks get set back.
    }
  }
  std::vector<Post> posts = own_posts();
  speak_for_the_unkept(posts);
  posts.push_back(post_of(member_, offer_));
  if (board_.holds(posts.back())) {
    std::ranges::move(petitions_.posts(board_), std::back_inserter(posts));
    std::ranges::move(leadership_.decide(board_, now), std::back_inserter(posts));
  }
  for (Post& post : posts) {
    if (!board_.holds(post)) {
      link_->post(std::move(post));
    }
  }
}

std::vector<Post> SharedCluster::own_posts() const {
  std::vector<Post> posts;
  posts.reserve(witnesses_.size() + kept_.size());
  for (const auto& [progress_key, generation] : witnesses_) {
    posts.push_back(post_of(progress_key, Witness{generation}));
  }
  for (const std::string& job : std::views::keys(kept_)) {
    if (std::optional<Post> post = standing_of(job)) {
      posts.push_back(std::move(*post));
    }
  }
  return posts;
}

void SharedCluster::speak_for_the_unkept(std::vector<Post>& posts) {
  const auto speak_for = [&](const std::string& job, Standing standing) {
    standing.paused_by_user = around_.intent.paused.contains(job);
    posts.push_back(post_of(job, standing));
  };
  // A pause or a run from before the cluster was shared.
  for (const std::string& job : std::views::keys(offer_.jobs)) {
    const bool is_new = !board_.standings().contains(job) && !board_.epoch_of(job) && !refusal();
    if (const std::optional<Standing> own = is_new ? around_.jobs.standing(job) : std::nullopt) {
      const auto* stream = std::get_if<StreamRecord>(&own->record);
      if (stream != nullptr ? !stream->run_id.empty() : around_.intent.paused.contains(job)) {
        speak_for(job, *own);
      }
    }
  }
  // The other members have dropped it too, before any took it over.
  std::erase_if(dropped_, [&](const auto& dropped) {
    const auto& [job, epoch] = dropped;
    const auto last = board_.standings().find(job);
    const std::optional<Standing> own = around_.jobs.standing(job);
    if (!own || offer_.jobs.contains(job) || last == board_.standings().end() ||
        last->second.epoch != epoch) {
      return true;
    }
    const bool is_gone = !board_.epoch_of(job) && !other_node_with(job);
    if (is_gone) {
      speak_for(job, *own);
    }
    return is_gone;
  });
}

std::optional<Post> SharedCluster::standing_of(const std::string& job) const {
  const std::optional<Epoch> epoch = epoch_if_kept(job);
  std::optional<Standing> standing = epoch ? around_.jobs.standing(job) : std::nullopt;
  if (!epoch || !standing || epoch->board != board_.id()) {
    return std::nullopt;
  }
  if (std::optional<WallTime>& at = standing->glance.caught_up_at) {
    at =
        std::chrono::floor<std::chrono::minutes>(*at);  // Or else an idle job would never be quiet.
  }
  standing->epoch = epoch->offset;
  standing->paused_by_user = around_.intent.paused.contains(job);
  return post_of(job, *standing);
}

void SharedCluster::log_news() {
  const std::optional<Error> error = trouble();
  if (error && !in_trouble_) {
    log_(LogLevel::error, fmt::format("{} ({})", error->cause, fmt::join(error->hints, " ")));
  } else if (!error && in_trouble_) {
    log_(LogLevel::info, fmt::format("this daemon takes part in cluster '{}' again", name_));
  }
  in_trouble_ = error.has_value();
  Disagreements found = disagreements();
  for (const auto& [job, lines] : found) {
    if (logged_disagreements_[job] != lines) {
      log_(LogLevel::warning, fmt::to_string(fmt::join(lines, "; ")));
    }
  }
  logged_disagreements_ = std::move(found);
}

}  // namespace sinkd
