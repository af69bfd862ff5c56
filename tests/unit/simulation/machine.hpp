#pragma once

#include <list>

#include "tests/unit/core/test_daemon.hpp"
#include "tests/unit/simulation/faults.hpp"

namespace sinkd::simulation {

/// An entry of the configuration, with settings that the dice chose, and its two systems.
struct Entry {
  Entry(World& world, const std::string& name);

  /// Chooses anew what may be edited.
  void edit(World& world);
  [[nodiscard]] bool is_load() const { return plan.stream && plan.stream->mode == Mode::load; }

  Delivery delivery;
  JobPlan plan;  ///< Each daemon adds its own connectors.
  bool configured = true;
  bool poisoned = false;  ///< Its log gets lines that the topic refuses.
};

/// A host, whose disk outlasts its daemons. Any number may share a world and its entries.
class Machine {
 public:
  Machine(World& world, std::list<Entry>& entries) : world_(world), entries_(entries) {}

  void start();
  /// Applies the entries as they are now.
  void reload(Task done);
  /// Nothing more of the daemon runs, not even what its lanes were given.
  void kill();

  /// Null while none runs.
  [[nodiscard]] TestDaemon* daemon() const { return daemon_.get(); }
  /// Null unless a daemon runs, and has that job.
  template <typename Kind>
  [[nodiscard]] Kind* find(const Entry& entry) const {
    return daemon_ ? daemon_->supervisor.find<Kind>(entry.plan.name) : nullptr;
  }
  [[nodiscard]] const Contact& contact(const Entry& entry) const {
    return *contacts_.at(entry.plan.name);
  }

  FakeDisk disk;
  int replicas = 1;  ///< In the configuration.
  bool stopping = false;

 private:
  World& world_;
  std::list<Entry>& entries_;
  std::map<std::string, std::shared_ptr<Contact>> contacts_;
  std::unique_ptr<ManualLoop> loop_;
  std::unique_ptr<TestDaemon> daemon_;
};

}  // namespace sinkd::simulation
