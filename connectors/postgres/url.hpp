#pragma once

#include "config/value.hpp"
#include "connectors/postgres/options.hpp"

namespace sinkd::postgres {

/// Reads `url` and `password`. No message repeats the URL, which may hold a password too.
Server read_server(const config::Value& connection);

}  // namespace sinkd::postgres
