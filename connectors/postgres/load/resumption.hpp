#pragma once

#include "connectors/postgres/load/inventory.hpp"
#include "core/model/log.hpp"

namespace sinkd::postgres {

/// Gives each item the cursor that the progress has for it. Fails where going on from there would
/// lose or repeat rows, or mix two tables. Returns what must be committed before the first read.
Result<Delta> resume(Inventory& inventory, const Progress& progress, Start start,
                     const Options& options, const Log& log);

}  // namespace sinkd::postgres
