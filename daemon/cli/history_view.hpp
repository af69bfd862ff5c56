#pragma once

#include "daemon/cli/client.hpp"

namespace sinkd::cli {

struct History {
  /// Of the table. `reason` stands for all that a transition has to say.
  std::vector<std::string> columns;
  std::function<Result<Relation>(const Reader&, const Remembered&, const HistoryRange&)> read;
};

/// As `--since`, `--follow` and `--json` say.
Exit show_history(const Client& client, DaemonIs daemon, const Options& options,
                  const History& history);

}  // namespace sinkd::cli
