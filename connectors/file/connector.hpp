#pragma once

#include "config/connector.hpp"

namespace sinkd::file {

/// Log files on this node, as a source.
config::Endpoints endpoints();

}  // namespace sinkd::file
