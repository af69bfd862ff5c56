#pragma once

#include "core/store/database.hpp"
#include "core/store/records.hpp"

namespace sinkd {

Result<Remembered> load_state(Database& database);

/// Writes all of the changes, or none.
Result<Saved> save_changes(Database& database, const Changes& changes);

}  // namespace sinkd
