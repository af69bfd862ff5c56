#pragma once

#include <filesystem>

#include "core/store/database.hpp"

namespace sinkd {

/// Opens STATE_DIR/sinkd.db. A writer creates it, or migrates it to this release's version.
/// One that a newer release wrote is refused.
Result<Database> open_state_database(const std::filesystem::path& state_dir,
                                     Database::Access access);

std::filesystem::path state_database_path(const std::filesystem::path& state_dir);

}  // namespace sinkd
