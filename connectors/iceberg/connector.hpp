#pragma once

#include "config/connector.hpp"

namespace sinkd::iceberg {

config::Endpoints connection(const config::Value& value);

}  // namespace sinkd::iceberg
