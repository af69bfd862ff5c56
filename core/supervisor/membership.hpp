#pragma once

#include <list>
#include <map>
#include <string>

#include "core/lifecycle/placement.hpp"
#include "core/supervisor/cluster/shared_cluster.hpp"

namespace sinkd {

/// What the configuration asks for, by cluster.
struct Layout {
  std::map<std::string, int> replicas;
  std::map<std::string, std::map<std::string, Offer::Job>> jobs;
};

struct ClusterView {
  std::string name;
  int configured_replicas = 0;
  std::vector<std::string> replicas;      ///< This daemon's.
  const SharedCluster* shared = nullptr;  ///< Null if it is this daemon's alone.

  [[nodiscard]] SharedCluster::Disagreements disagreements() const {
    return shared != nullptr ? shared->disagreements() : SharedCluster::Disagreements();
  }
};

/// Says where each job runs, and keeps what users have asked for. It decides for this daemon's own
/// clusters, and follows those that it shares. `done` is called once a request is in force, or
/// after a few seconds if another member is slow.
class Membership {
 public:
  Membership(Loop& loop, Journal& journal, Host host, Intent intent, ForumPlans forums = {});

  void serve(Assignee& jobs) { jobs_ = &jobs; }
  void employ(Clerk clerk) { clerk_ = std::move(clerk); }
  /// These clusters are shared, from the next `arrange` on.
  void coordinate(ForumPlans forums) { forums_ = std::move(forums); }
  void arrange(Layout layout, Task done);
  void scale(const std::string& cluster, int replicas, Task done);
  /// Only for a job that this daemon keeps.
  void set_paused(const std::string& job, bool paused, Task done);
  /// Generation 0 forgets that the job ever committed.
  void witness(const std::string& job, const std::string& progress_key, std::uint64_t generation);
  /// The job has made a transition.
  void tell(const std::string& job);
  /// Calls `done` once it has heard what the other members are doing, or has tried for long enough.
  void when_informed(Task done);
  /// The jobs hear nothing more.
  void close();
  /// Hands one job over to the other members, or all that are left.
  void hand_over(const std::string& job);
  void leave(Task done);

  [[nodiscard]] const Intent& intent() const { return intent_; }
  [[nodiscard]] std::vector<ClusterView> clusters() const;
  [[nodiscard]] bool shares(const std::string& cluster) const { return forums_.contains(cluster); }
  [[nodiscard]] bool informed() const;
  /// The one that the job is in, or was in last; null if there is none.
  [[nodiscard]] SharedCluster* shared_cluster_of(const std::string& job) const;
  /// What a shared cluster has to add to the job's status.
  [[nodiscard]] std::vector<std::string> warnings(const std::string& job) const;
  /// Why it cannot take part in one of its shared clusters.
  [[nodiscard]] std::optional<Error> trouble() const;

 private:
  void assign(Task done);
  void assign_alone(const ClusterView& cluster, const Placement& earlier);
  void part_with(const std::string& cluster);

  Loop& loop_;
  Journal& journal_;
  Host host_;
  Intent intent_;
  ForumPlans forums_;
  Layout layout_;
  Assignee* jobs_ = nullptr;
  Clerk clerk_;
  bool closed_ = false;
  Instant started_at_ = loop_.now();
  std::map<std::string, Placement> placements_;  ///< By cluster, of those that are not shared.
  Waiters waiters_;
  std::map<std::string, std::unique_ptr<SharedCluster>> shared_;
  std::list<std::unique_ptr<SharedCluster>> leaving_;
  Lifetime lifetime_;
};

}  // namespace sinkd
