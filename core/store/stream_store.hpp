#pragma once

#include "core/store/database.hpp"
#include "core/store/records.hpp"

// The streams' part of the state database. A failure shows in Database::outcome.

namespace sinkd {

std::vector<StreamRecord> load_last_runs(Database& database);
std::optional<StreamRecord> load_run(Database& database, const std::string& id);
void save_streams(Database& database, const Changes& changes);

}  // namespace sinkd
