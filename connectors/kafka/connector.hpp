#pragma once

#include "config/connector.hpp"

namespace sinkd::kafka {

/// Reads an entry of `connections` whose type is `kafka`.
config::Endpoints connection(const config::Value& connection);

}  // namespace sinkd::kafka
