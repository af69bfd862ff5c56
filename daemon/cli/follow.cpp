#include "daemon/cli/follow.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "daemon/cli/stored.hpp"

namespace sinkd::cli {

Exit keep_showing(const Client& client, DaemonIs daemon,
                  const std::function<Exit(DaemonIs)>& show) {
  // Whole pictures do not flicker.
  std::ignore = std::setvbuf(stdout, nullptr, _IOFBF, 0);
  while (true) {
    const Exit exit = show(daemon);
    flush_output();
    if (exit != Exit::success && exit != Exit::daemon_not_running) {
      return exit;
    }
    client.await_transition(std::chrono::seconds(1));
    const OrExit<Client::Sighting> seen = client.look();
    if (!seen) {
      return seen.error();
    }
    if (std::exchange(daemon, seen->is) != seen->is) {
      warn(daemon == DaemonIs::up ? "the daemon is running" : "the daemon is not running");
    }
  }
}

void begin_picture(DaemonIs daemon) {
  fmt::print("{}{}{}\n", isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[J" : "\n", time_text(now()),
             daemon == DaemonIs::up ? "" : "  the daemon is not running");
}

void flush_output() {
  std::ignore = std::fflush(stdout);
}

}  // namespace sinkd::cli
