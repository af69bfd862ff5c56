#pragma once

#include "connectors/postgres/destination/site.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres::into {

/// Why the job cannot write to its targets, even once it has made and altered what it may.
Errors objections(const Site& site, const Settings& settings);

/// Where the rows differ from the source's, after a change there that no row has followed.
Errors objections_to_finishing(const Site& site, const Settings& settings);

/// Where an existing table may not keep a value as it is.
Findings doubts(const Site& site);

Error table_is_gone(const Settings& settings, const std::string& source, const TableName& target);

}  // namespace sinkd::postgres::into
