#pragma once

#include <boost/json/value.hpp>

namespace sinkd::cli {

/// Rows of `stream_statuses`: a table, and under it what each has to say.
void print_streams(const boost::json::array& rows, bool json);

/// Rows of `stream_statistics`.
void print_tables(const boost::json::array& rows, bool json);

}  // namespace sinkd::cli
