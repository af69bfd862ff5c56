#pragma once

#include "tests/unit/simulation/machine.hpp"

namespace sinkd::simulation {

/// Holds what one machine says of one job against the facts.
class Inspector {
 public:
  Inspector(World& world, Machine& machine, Entry& entry)
      : world_(world), machine_(machine), entry_(entry), name_(entry.plan.name) {}

  /// After each step, and each command: judges the change of state, if there was one.
  void follow();
  /// With all at rest.
  void inspect();
  /// The daemon is about to be killed.
  void see_off();
  /// Once all is on disk.
  void inspect_disk();

 private:
  void follow(const Sink& sink);
  void follow(const Stream& stream);
  void judge_end(const Stream& stream);
  void inspect(const Sink& sink);
  void inspect(const Stream& stream);
  void require_contact(const JobPlan& plan);
  void require_no_write_after(WallTime time);
  [[nodiscard]] bool has_replica() const;

  World& world_;
  Machine& machine_;
  Entry& entry_;
  std::string name_;

  // As last seen.
  std::uint64_t sink_number_ = 0;
  WallTime since_;
  std::optional<WallTime> failing_since_;
  std::string run_id_;
  bool finishing_ = false;
  /// The lines that were there when the attempt or the load began, or the cutover was asked for.
  std::size_t goal_ = 0;
  std::pair<std::uint64_t, std::size_t> place_at_start_;
};

}  // namespace sinkd::simulation
