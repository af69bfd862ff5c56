#pragma once

#include "config/connector.hpp"

namespace sinkd::mysql {

/// Reads a connection with `type: mysql`, to MySQL or MariaDB.
config::Endpoints connection(const config::Value& connection);

}  // namespace sinkd::mysql
