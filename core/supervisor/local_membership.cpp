#include "core/supervisor/local_membership.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

std::string replica_of(const std::string& job, const Placement& placement) {
  const auto placed = placement.find(job);
  return placed == placement.end() ? std::string() : placed->second;
}

}  // namespace

void LocalMembership::arrange(Layout layout, Task done) {
  layout_ = std::move(layout);
  std::erase_if(intent_.paused, [&](const auto& job) { return !layout_.clusters.contains(job); });
  std::erase_if(intent_.scaling, [&](const auto& entry) {
    const auto configured = layout_.replicas.find(entry.first);
    return configured == layout_.replicas.end() || configured->second != entry.second.configured;
  });
  assign(std::move(done));
}

void LocalMembership::scale(const std::string& cluster, int replicas, Task done) {
  intent_.scaling[cluster] = {.configured = layout_.replicas.at(cluster), .replicas = replicas};
  assign(std::move(done));
}

void LocalMembership::set_paused(const std::string& job, bool paused, Task done) {
  if (paused) {
    intent_.paused.insert(job);
  } else {
    intent_.paused.erase(job);
  }
  assign(std::move(done));
}

void LocalMembership::witness(const std::string& progress_key, std::uint64_t generation) {
  if (std::exchange(intent_.witnesses[progress_key], generation) != generation) {
    journal_.remember(intent_);
  }
}

std::vector<ClusterView> LocalMembership::clusters() const {
  std::vector<ClusterView> views;
  for (const auto& [name, configured] : layout_.replicas) {
    const auto scaling = intent_.scaling.find(name);
    const int count = scaling == intent_.scaling.end() ? configured : scaling->second.replicas;
    ClusterView& view = views.emplace_back(name, configured);
    for (int number = 1; number <= count; ++number) {
      view.replicas.push_back(fmt::format("{}.r{}", node_, number));
    }
  }
  return views;
}

void LocalMembership::assign(Task done) {
  journal_.remember(intent_);
  auto earlier = std::exchange(placements_, {});
  for (const ClusterView& cluster : clusters()) {
    std::vector<std::string> jobs;
    for (const auto& [job, its_cluster] : layout_.clusters) {
      if (its_cluster == cluster.name) {
        jobs.push_back(job);
      }
    }
    placements_[cluster.name] = place(jobs, cluster.replicas, earlier[cluster.name]);
    for (const std::string& job : jobs) {
      const std::string was = replica_of(job, earlier[cluster.name]);
      const std::string replica = replica_of(job, placements_[cluster.name]);
      listener_(job, {.replica = replica,
                      .paused_by_user = intent_.paused.contains(job),
                      .replica_dropped = !was.empty() && was != replica});
    }
  }
  done();
}

}  // namespace sinkd
