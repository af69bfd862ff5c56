#include "core/supervisor/membership.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd {
namespace {

constexpr Duration patience_with_members = std::chrono::seconds(3);

std::string replica_of(const std::string& job, const Placement& placement) {
  const auto placed = placement.find(job);
  return placed == placement.end() ? std::string() : placed->second;
}

}  // namespace

Membership::Membership(Loop& loop, Journal& journal, Host host, Intent intent, ForumPlans forums)
    : loop_(loop),
      journal_(journal),
      host_(std::move(host)),
      intent_(std::move(intent)),
      forums_(std::move(forums)),
      waiters_(loop) {}

void Membership::arrange(Layout layout, Task done) {
  layout_ = std::move(layout);
  std::erase_if(intent_.paused, [&](const std::string& job) {
    return std::ranges::none_of(std::views::values(layout_.jobs),
                                [&](const auto& jobs) { return jobs.contains(job); });
  });
  std::erase_if(intent_.scaling, [&](const auto& entry) {
    const auto configured = layout_.replicas.find(entry.first);
    return configured == layout_.replicas.end() || configured->second != entry.second.configured;
  });
  for (auto next = shared_.begin(); next != shared_.end();) {
    if (const std::string name = (next++)->first; !shares(name)) {
      part_with(name);
    }
  }
  for (const auto& [name, forum] : forums_) {
    if (!shared_.contains(name)) {
      shared_[name] = std::make_unique<SharedCluster>(
          name, SharedCluster::Neighbours{.loop = loop_,
                                          .journal = journal_,
                                          .host = host_,
                                          .intent = intent_,
                                          .jobs = *jobs_,
                                          .clerk = clerk_,
                                          .changed = [this] { waiters_.check(); }});
    }
    shared_[name]->connect(forum);
  }
  assign(std::move(done));
}

void Membership::scale(const std::string& cluster, int replicas, Task done) {
  intent_.scaling[cluster] = {.configured = layout_.replicas.at(cluster), .replicas = replicas};
  assign(std::move(done));
}

void Membership::set_paused(const std::string& job, bool paused, Task done) {
  if (paused) {
    intent_.paused.insert(job);
  } else {
    intent_.paused.erase(job);
  }
  assign(std::move(done));
}

void Membership::witness(const std::string& job, const std::string& progress_key,
                         std::uint64_t generation) {
  if (std::exchange(intent_.witnesses[progress_key], generation) != generation) {
    journal_.remember(intent_);
  }
  if (SharedCluster* cluster = shared_cluster_of(job)) {
    cluster->witness(progress_key, generation);
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the cluster.
void Membership::tell(const std::string& job) {
  if (SharedCluster* cluster = shared_cluster_of(job)) {
    cluster->tell(job);
  }
}

void Membership::when_informed(Task done) {
  waiters_.add([this] { return informed(); },
               std::chrono::ceil<Duration>(started_at_ + patience_with_members - loop_.now()),
               [done = std::move(done)](bool /*in_time*/) mutable { done(); });
}

void Membership::close() {
  closed_ = true;
  for (const auto& cluster : std::views::values(shared_)) {
    cluster->close();
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the cluster.
void Membership::hand_over(const std::string& job) {
  if (SharedCluster* cluster = shared_cluster_of(job)) {
    cluster->hand_over(job);
  }
}

void Membership::leave(Task done) {
  while (!shared_.empty()) {
    part_with(std::string(shared_.begin()->first));
  }
  waiters_.add([this] { return leaving_.empty(); }, patience_with_members,
               [done = std::move(done)](bool /*in_time*/) mutable { done(); });
}

std::vector<ClusterView> Membership::clusters() const {
  std::vector<ClusterView> views;
  for (const auto& [name, configured] : layout_.replicas) {
    const auto scaling = intent_.scaling.find(name);
    const int count = scaling == intent_.scaling.end() ? configured : scaling->second.replicas;
    ClusterView& view = views.emplace_back(name, configured);
    for (int number = 1; number <= count; ++number) {
      view.replicas.push_back(replica_name(host_.node, number));
    }
    view.shared = shared_.contains(name) ? shared_.at(name).get() : nullptr;
  }
  return views;
}

bool Membership::informed() const {
  return loop_.now() >= started_at_ + patience_with_members ||
         std::ranges::all_of(std::views::values(shared_), &SharedCluster::informed);
}

SharedCluster* Membership::shared_cluster_of(const std::string& job) const {
  for (const auto& [name, jobs] : layout_.jobs) {
    if (jobs.contains(job)) {
      return shared_.contains(name) ? shared_.at(name).get() : nullptr;
    }
  }
  for (const auto& cluster : std::views::values(shared_)) {
    if (cluster->board().standings().contains(job)) {
      return cluster.get();
    }
  }
  return nullptr;
}

std::vector<std::string> Membership::warnings(const std::string& job) const {
  const SharedCluster* cluster = shared_.empty() ? nullptr : shared_cluster_of(job);
  return cluster != nullptr ? cluster->warnings(job) : std::vector<std::string>();
}

std::optional<Error> Membership::trouble() const {
  for (const auto& cluster : std::views::values(shared_)) {
    if (std::optional<Error> error = cluster->trouble()) {
      return error;
    }
  }
  return std::nullopt;
}

void Membership::assign(Task done) {
  journal_.remember(intent_);
  auto earlier = std::exchange(placements_, {});
  for (const ClusterView& cluster : closed_ ? std::vector<ClusterView>() : clusters()) {
    if (cluster.shared != nullptr) {
      shared_.at(cluster.name)->offer(cluster.replicas, layout_.jobs[cluster.name]);
    } else {
      assign_alone(cluster, earlier[cluster.name]);
    }
  }
  waiters_.add(
      [this] { return std::ranges::all_of(std::views::values(shared_), &SharedCluster::settled); },
      patience_with_members,
      lifetime_.guard([done = std::move(done)](bool /*in_time*/) mutable { done(); }));
}

void Membership::assign_alone(const ClusterView& cluster, const Placement& earlier) {
  const auto names = std::views::keys(layout_.jobs[cluster.name]);
  const std::vector<std::string> jobs(names.begin(), names.end());
  const Placement& placement = placements_[cluster.name] = place(jobs, cluster.replicas, earlier);
  for (const std::string& job : jobs) {
    const std::string was = replica_of(job, earlier);
    const std::string replica = replica_of(job, placement);
    jobs_->assign(job, {.replica = replica,
                        .paused_by_user = intent_.paused.contains(job),
                        .replica_dropped = !was.empty() && was != replica});
  }
}

void Membership::part_with(const std::string& cluster) {
  const auto leaving =
      leaving_.insert(leaving_.end(), std::move(shared_.extract(cluster).mapped()));
  (*leaving)->leave([this, leaving] {
    loop_.post(lifetime_.guard([this, leaving] {
      leaving_.erase(leaving);
      waiters_.check();
    }));
  });
}

}  // namespace sinkd
