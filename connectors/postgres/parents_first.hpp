#pragma once

#include "connectors/postgres/catalog.hpp"

namespace sinkd::postgres {

/// Indexes into the catalog's tables, with each table after those that its foreign keys refer to,
/// as far as cycles allow. A destination that has those keys already then accepts the rows.
Result<std::vector<std::size_t>> parents_first(Session& session, const Catalog& catalog,
                                               Call& call);

}  // namespace sinkd::postgres
