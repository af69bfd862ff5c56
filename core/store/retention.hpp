#pragma once

#include "core/model/time.hpp"
#include "core/store/database.hpp"

namespace sinkd {

/// Removes a bounded number of the history rows, runs and rejections from before `time`, but never
/// a job's newest. False if there were none. A failure shows in Database::outcome.
bool forget_some(Database& database, WallTime time);

}  // namespace sinkd
