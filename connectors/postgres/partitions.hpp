#pragma once

#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/catalog.hpp"

// The log says nothing of what is done to a partition as a whole. Only the catalog shows it.

namespace sinkd::postgres {

/// For TableRecord::leaves.
std::map<Oid, Oid> files_of(const std::vector<Listing>& leaves);

/// Brings the record's leaves up to date, with a doubt if rows may have come or gone.
void note_leaves(TableRecord& record, const std::vector<Listing>& leaves);

/// The whole table was truncated, which explains its new files, whether seen already or not.
void note_truncate(TableRecord& record);

}  // namespace sinkd::postgres
