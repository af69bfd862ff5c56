#pragma once

#include "config/connector.hpp"

namespace sinkd::file {

/// Log files on this node, as a source.
config::Endpoints endpoints();

/// Whether a `from` of files would read the file at this absolute path.
bool selects(const config::Value& from, const std::string& path);

}  // namespace sinkd::file
