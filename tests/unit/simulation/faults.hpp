#pragma once

#include "tests/unit/simulation/delivery.hpp"

namespace sinkd::simulation {

/// What has passed between one daemon's job and its destination: the facts that a status is held
/// against.
struct Contact {
  WallTime answered_at;
  WallTime wrote_at;
  std::optional<WallTime> failed_at;  ///< When the last attempt's error reaches the daemon.
};

/// Ends the cause of an error that no retry can mend.
constexpr std::string_view refused = " was refused";

/// Makes each call to the plan's connectors liable to a fault, and has `delivery` judge its effect.
/// `loop` is the daemon's.
JobPlan with_faults(JobPlan plan, World& world, ManualLoop& loop, Delivery& delivery,
                    const std::shared_ptr<Contact>& contact);

}  // namespace sinkd::simulation
