#pragma once

#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/slot.hpp"
#include "core/model/plan.hpp"

// What a job makes in the server, from its first commit to its release.

namespace sinkd::postgres {

/// The first step: tests the prerequisites, and changes nothing. Once its delta is committed, a
/// slot of the job's name is known to be its own. It returns the tables, so that the destination
/// can refuse one while the job's settings may still be edited.
Result<Source::Opened> announce(const Options& options, Bookmark bookmark, Start start,
                                Session& control, Call& call);

/// The second: makes the publication, and then the slot. Its delta has the first position.
Result<Delta> establish(const Options& options, Bookmark bookmark, const Log& log,
                        SlotPatience& patience, Session& control, Call& call);

/// Drops what the progress says the job has made or, if it says nothing, what has the `usual_name`.
/// Spares what another job now uses.
Result<> release(const Server& server, const InUse& configured, const std::string& job,
                 const std::string& usual_name, const Progress& progress, Call& call);

/// For ConnectionPlan::leavings.
Result<Residue> leavings(const Server& server, const InUse& in_use, const std::string& slot,
                         Call& call);

}  // namespace sinkd::postgres
