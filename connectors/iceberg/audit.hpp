#pragma once

#include "connectors/iceberg/settings.hpp"
#include "core/model/audit.hpp"

namespace sinkd::iceberg {

std::unique_ptr<Audit> make_audit(const Settings& settings, const JobContext& job);

}  // namespace sinkd::iceberg
