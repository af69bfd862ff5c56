#pragma once

#include "connectors/postgres/catalog.hpp"

namespace sinkd::postgres {

/// The query's result, as if it were a view. The server only parses it, which locks what it reads.
/// The session must be in a transaction.
Result<TableFacts> examine_query(Session& session, const Query& query, Call& call);

}  // namespace sinkd::postgres
