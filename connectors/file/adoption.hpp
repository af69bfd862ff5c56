#pragma once

#include <set>
#include <string>

#include "connectors/file/ledger.hpp"

namespace sinkd::file {

/// Finds each orphan among the generations that have not been read, one to one, and merges the two.
/// `undecided` has the families whose files are not all known. It gains those for which a
/// comparison could not be made just now.
void adopt_orphans(Ledger& ledger, std::set<std::string>& undecided, Call& call);

}  // namespace sinkd::file
