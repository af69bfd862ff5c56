#pragma once

#include <functional>
#include <string>

#include "connectors/file/folders.hpp"
#include "connectors/file/listing.hpp"
#include "connectors/file/options.hpp"

namespace sinkd::file {

/// Whether a log of this path has been seen, even if nothing has that name just now.
using KnownLog = std::function<bool(const std::string& path)>;

/// Finds the selected files and their rotations.
Listing walk(const Selection& selection, Folders& folders, const KnownLog& known, Call& call);

}  // namespace sinkd::file
