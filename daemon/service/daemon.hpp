#pragma once

#include "daemon/service/administration.hpp"

namespace sinkd {

/// Keeps signals from ending the process before the daemon can handle them. Call it first.
void hold_signals();

/// Runs the daemon, and ends the process when that is stopped. Returns only if it cannot start.
Error run_daemon(ConfigurationFile file, config::Configuration configuration, Scrubber& scrubber,
                 Logbook& logbook);

}  // namespace sinkd
