#pragma once

#include "connectors/directory/settings.hpp"
#include "core/model/audit.hpp"
#include "core/model/plan.hpp"

namespace sinkd::directory {

std::unique_ptr<Audit> make_audit(Settings settings, JobContext job);

}  // namespace sinkd::directory
