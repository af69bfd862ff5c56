#pragma once

#include "daemon/cli/client.hpp"

// What `--follow` and `--watch` need.

namespace sinkd::cli {

/// Calls `show` at once, at each transition and every second, through the daemon's restarts, until
/// it fails. `daemon` is what the user has been told so far.
Exit keep_showing(const Client& client, DaemonIs daemon, const std::function<Exit(DaemonIs)>& show);

/// Begins a watch's next picture, which on a terminal replaces the last.
void begin_picture(DaemonIs daemon);

/// A follower's reader may be a pipe.
void flush_output();

}  // namespace sinkd::cli
