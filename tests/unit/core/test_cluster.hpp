#pragma once

#include "tests/unit/core/fake_forum.hpp"
#include "tests/unit/core/test_daemon.hpp"

namespace sinkd {

/// Real supervisors that share the cluster `default`, by their nodes' names.
struct TestCluster {
  struct Node {
    FakeDisk disk;
    std::unique_ptr<TestDaemon> daemon;
  };

  /// Daemons get it when they next start or reload.
  JobPlan& add_job(const std::string& name);
  /// After killing the node's last daemon. `name` is the node name that it goes by, if another.
  void start(const std::string& node, int replicas = 1, const std::string& name = {});
  void reload(const std::string& node, int replicas = 1);
  void stop(const std::string& node);
  void kill(const std::string& node) { nodes[node].daemon.reset(); }
  /// `verb` is pause or resume for a sink, and start or stop for a stream. The outcome comes later.
  std::shared_ptr<std::optional<Result<std::string>>> command(
      const std::string& node, const std::string& job, const std::string& verb,
      Petition::Kind kind = Petition::Kind::order);

  template <typename Kind = Sink>
  const Kind& job_on(const std::string& node, const std::string& job) {
    return *nodes.at(node).daemon->supervisor.find<Kind>(job);
  }
  /// As in "running a.r1".
  std::string shown(const std::string& node, const std::string& job);

  ManualLoop loop;
  FakeForum forum{.loop = loop};
  std::map<std::string, FakeSystems> systems;  ///< By job.
  std::map<std::string, JobPlan> plans;
  std::map<std::string, Node> nodes;
  int runs = 0;
};

}  // namespace sinkd
