#pragma once

#include "core/lifecycle/placement.hpp"
#include "core/supervisor/journal.hpp"
#include "core/supervisor/membership.hpp"

namespace sinkd {

/// Clusters whose replicas are all in this daemon, so it decides alone.
class LocalMembership final : public Membership {
 public:
  LocalMembership(Journal& journal, std::string node, Intent intent)
      : journal_(journal), node_(std::move(node)), intent_(std::move(intent)) {}

  void listen(Listener listener) override { listener_ = std::move(listener); }
  void arrange(Layout layout, Task done) override;
  void scale(const std::string& cluster, int replicas, Task done) override;
  void set_paused(const std::string& job, bool paused, Task done) override;
  void witness(const std::string& progress_key, std::uint64_t generation) override;
  void publish(const SinkRecord& sink) override { journal_.remember(sink); }
  void publish(Transition transition) override { journal_.append(std::move(transition)); }
  void publish(const StreamRecord& stream) override { journal_.remember(stream); }
  void publish(StreamTransition transition) override { journal_.append(std::move(transition)); }

  [[nodiscard]] const Intent& intent() const override { return intent_; }
  [[nodiscard]] std::vector<ClusterView> clusters() const override;

 private:
  void assign(Task done);

  Journal& journal_;
  std::string node_;
  Intent intent_;
  Layout layout_;
  std::map<std::string, Placement> placements_;  ///< By cluster.
  Listener listener_;
};

}  // namespace sinkd
