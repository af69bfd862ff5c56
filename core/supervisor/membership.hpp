#pragma once

#include <map>
#include <string>

#include "core/store/records.hpp"
#include "core/supervisor/loop.hpp"

namespace sinkd {

/// What the configuration asks for.
struct Layout {
  std::map<std::string, int> replicas;          ///< By cluster.
  std::map<std::string, std::string> clusters;  ///< By job.
};

/// Where a job is to run.
struct Assignment {
  std::string replica;  ///< Empty if its cluster has none.
  bool paused_by_user = false;
  bool replica_dropped = false;  ///< The one that it had until now is gone.
};

struct ClusterView {
  std::string name;
  int configured_replicas = 0;
  std::vector<std::string> replicas;
};

/// Everything that daemons sharing a cluster must agree on: placement, intent, witnesses and
/// status. A request takes effect through the listener, which may be later; `done` follows that.
class Membership {
 public:
  using Listener = std::function<void(const std::string& job, const Assignment&)>;

  virtual ~Membership() = default;

  /// The listener may hear an assignment again that has not changed.
  virtual void listen(Listener listener) = 0;
  virtual void arrange(Layout layout, Task done) = 0;
  virtual void scale(const std::string& cluster, int replicas, Task done) = 0;
  virtual void set_paused(const std::string& job, bool paused, Task done) = 0;
  /// Generation 0 forgets that the job ever committed.
  virtual void witness(const std::string& progress_key, std::uint64_t generation) = 0;
  virtual void publish(const SinkRecord& sink) = 0;
  virtual void publish(Transition transition) = 0;
  virtual void publish(const StreamRecord& stream) = 0;
  virtual void publish(StreamTransition transition) = 0;

  /// This daemon's present view.
  [[nodiscard]] virtual const Intent& intent() const = 0;
  [[nodiscard]] virtual std::vector<ClusterView> clusters() const = 0;
};

}  // namespace sinkd
