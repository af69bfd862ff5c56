#pragma once

#include <memory>

#include "connectors/iceberg/settings.hpp"

namespace sinkd::iceberg {

std::unique_ptr<Destination> make_destination(const Settings& settings, const JobContext& job);

}  // namespace sinkd::iceberg
