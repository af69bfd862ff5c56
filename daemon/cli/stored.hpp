#pragma once

#include "daemon/cli/client.hpp"

// What the commands for sinks and for streams both need, to answer from the state database.

namespace sinkd::cli {

WallTime now();
OrExit<Remembered> remembered_in(const Reader& reader);
/// Whether the name is a stream's, or the id of a run, and not that of a sink that is configured.
bool names_a_stream(const Client& client, const Options& options);

/// Of what dropped sinks and ended streams still hold; or only the job that is named. Those have no
/// row for it, so under --json this goes to standard error.
void warn_of_leavings(const Client& client, DaemonIs daemon, const Options& options);

}  // namespace sinkd::cli
