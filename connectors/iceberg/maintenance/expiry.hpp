#pragma once

#include "connectors/iceberg/maintenance/round.hpp"
#include "connectors/iceberg/settings.hpp"

namespace sinkd::iceberg {

/// Removes old snapshots and, once the catalog has confirmed that, the files that only they reach.
Tidied expire_snapshots(const Round& round, const Retention& retention);

}  // namespace sinkd::iceberg
