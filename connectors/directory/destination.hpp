#pragma once

#include <memory>

#include "connectors/directory/settings.hpp"
#include "core/model/plan.hpp"

namespace sinkd::directory {

std::unique_ptr<Destination> make_destination(Settings settings, JobContext job);

/// These find the job by its JobContext::destination_place.
Result<Progress> peek(const JobContext& job, Call& call);
/// What was committed is published first.
Result<> release(const JobContext& job, Call& call);

}  // namespace sinkd::directory
