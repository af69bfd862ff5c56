#pragma once

#include "connectors/postgres/pgoutput.hpp"
#include "connectors/postgres/session.hpp"
#include "core/model/table.hpp"

namespace sinkd::postgres {

/// The same tables, each with its structure as it is now. One that has been dropped has none.
/// Of the options, only the server and the choice of tables and columns count.
Result<Tables> describe(const Options& options, const Tables& tables, Call& call);

/// The structure of a query's result: its columns' exact types, and what those need.
Result<std::shared_ptr<const Structure>> describe_columns(Session& session,
                                                          const std::vector<Declaration>& columns,
                                                          Call& call);

}  // namespace sinkd::postgres
