#pragma once

#include "connectors/postgres/destination/site.hpp"

namespace sinkd::postgres::into {

/// Tests the foreign keys that the user's own tables have, and that the job has bypassed.
Result<> look_for_orphans(Session& session, const Site& site, Call& call);

}  // namespace sinkd::postgres::into
