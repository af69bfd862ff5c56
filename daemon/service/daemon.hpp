#pragma once

#include "daemon/service/administration.hpp"
#include "daemon/service/state_folder.hpp"

namespace sinkd {

/// Keeps signals from ending the process before the daemon can handle them. Call it first.
void hold_signals();

/// One run of one stream, instead of all that is configured.
struct Alone {
  std::string stream;
  bool fresh = false;
  /// On a thread of its own, with the signals still held. The process ends with what it returns.
  std::function<int(const std::string& run_id)> follow;
};

/// Runs the daemon, and ends the process when that is stopped. Returns only if it cannot start.
Error run_daemon(ConfigurationFile file, config::Configuration configuration, StateFolder& folder,
                 Scrubber& scrubber, Logbook& logbook, const std::optional<Alone>& alone);

}  // namespace sinkd
