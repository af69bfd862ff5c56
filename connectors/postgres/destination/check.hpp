#pragma once

#include "connectors/postgres/destination/site.hpp"

namespace sinkd::postgres::into {

/// What would stop the job, and what a copy leaves behind. Changes nothing.
Findings check_site(Session& session, Site site, const Settings& settings, const Progress& made,
                    Call& call);

}  // namespace sinkd::postgres::into
