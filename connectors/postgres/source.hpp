#pragma once

#include <memory>

#include "connectors/postgres/options.hpp"
#include "core/model/plan.hpp"

namespace sinkd::postgres {

std::unique_ptr<Source> make_source(Options options, const JobContext& job);

}  // namespace sinkd::postgres
