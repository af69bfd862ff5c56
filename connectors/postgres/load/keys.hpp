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

}  // namespace sinkd::postgres
