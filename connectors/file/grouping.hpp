#pragma once

#include <string>

#include "connectors/file/file_set.hpp"

namespace sinkd::file {

/// Gives each stray of a family a generation: that of a file with the same bytes, or a new one.
/// This works without progress too. Returns false if it cannot be told just now.
bool group_strays(const std::string& family, FileSet& files, Ledger& ledger, Instant now,
                  Call& call);

}  // namespace sinkd::file
