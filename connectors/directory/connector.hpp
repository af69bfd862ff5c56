#pragma once

#include <functional>
#include <string>

#include "config/connector.hpp"

namespace sinkd::directory {

/// Whether a `from` of local files would read the file at this path.
using Selects = std::function<bool(const config::Value& from, const std::string& path)>;

/// The destination for an `into` with no connection: whole files in a directory.
config::Endpoints endpoints(Selects selects);

}  // namespace sinkd::directory
