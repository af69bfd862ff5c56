#pragma once

#include "config/connector.hpp"

namespace sinkd::postgres {

/// Reads a connection of type `postgres`.
config::Endpoints connection(const config::Value& connection);

}  // namespace sinkd::postgres
