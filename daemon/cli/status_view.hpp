#pragma once

#include <boost/json/value.hpp>

namespace sinkd::cli {

/// A table of sinks, and below it what is wrong with each and what to do.
void print_statuses(const boost::json::array& rows, bool json);

}  // namespace sinkd::cli
