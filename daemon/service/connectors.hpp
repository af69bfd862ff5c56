#pragma once

#include "config/connector.hpp"

namespace sinkd {

/// Every system that this program can read from or write to.
config::Connectors all_connectors();

}  // namespace sinkd
