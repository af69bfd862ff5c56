#pragma once

#include <boost/json/array.hpp>

#include "core/verify/report.hpp"
#include "daemon/service/scrubber.hpp"

namespace sinkd::cli {

/// A row for each listed difference, for the rest of each kind, and for each note.
boost::json::array verification_rows(const std::string& job, const verify::Report& report,
                                     const Scrubber& scrubber);

/// The differences as a table, then the notes, then the totals.
void print_verification(const std::string& job, const verify::Report& report,
                        const boost::json::array& rows);

}  // namespace sinkd::cli
