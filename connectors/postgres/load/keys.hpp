#pragma once

#include "connectors/postgres/catalog.hpp"

// A load follows no changes, so replica identities mean nothing to it, and any unique key serves.

namespace sinkd::postgres {

/// Of one table. Either may be empty.
struct LoadKeys {
  Names naming;        ///< For the destination: see `key_of`.
  Names sorting;       ///< Unique, and never NULL.
  bool proven = true;  ///< By an index. Else it is only the user who says so.
};

/// One for each of the catalog's tables.
Result<std::vector<LoadKeys>> read_load_keys(Session& session, const Catalog& catalog,
                                             const Options& options, Call& call);

/// Indexes into the catalog's tables, with each table after those that its foreign keys refer to,
/// as far as cycles allow. A destination that has those keys already then accepts the rows.
Result<std::vector<std::size_t>> parents_first(Session& session, const Catalog& catalog,
                                               Call& call);

}  // namespace sinkd::postgres
