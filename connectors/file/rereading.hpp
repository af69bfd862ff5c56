#pragma once

#include "connectors/file/options.hpp"
#include "core/model/audit.hpp"
#include "core/model/plan.hpp"

namespace sinkd::file {

/// With no progress, every line counts as committed.
std::unique_ptr<Rereading> reread(Options options, const JobContext& job, Progress committed);

}  // namespace sinkd::file
