#pragma once

#include "tests/unit/simulation/inspector.hpp"
#include "tests/unit/simulation/operator.hpp"

namespace sinkd::simulation {

/// One seed's story: jobs on a machine go through a storm of faults and commands, and must then
/// recover and deliver all.
class Scenario {
 public:
  Scenario(std::uint64_t seed, bool narrates);

  /// Returns the first promise that was broken, or nothing.
  std::string play();

 private:
  void disturb();
  void change_source(Entry& entry);
  void edit_configuration(Entry& entry);
  void restart_daemon();
  void calm_down();
  void await_recovery(Entry& entry);
  void deliver_the_rest(Entry& entry, Sink& sink);
  void deliver_the_rest(Entry& entry, Stream& stream);
  void require_soon(const std::function<bool()>& condition, const Entry& entry, const char* what);
  void for_each_inspector(void (Inspector::*look)());

  World world_;
  std::list<Entry> entries_;
  Machine machine_{world_, entries_};
  Operator operator_{world_, machine_};
  std::vector<Inspector> inspectors_;
  bool disk_has_filled_ = false;
};

}  // namespace sinkd::simulation
