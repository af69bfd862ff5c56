#pragma once

#include "connectors/postgres/options.hpp"
#include "core/model/plan.hpp"

namespace sinkd::postgres {

/// Reads tables or a query once, with no more than the right to read them.
std::unique_ptr<Source> make_load_source(Options options, const JobContext& job);

}  // namespace sinkd::postgres
