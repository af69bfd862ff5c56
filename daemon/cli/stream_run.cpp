#include <fmt/core.h>

#include <boost/json/value_to.hpp>
#include <csignal>

#include "daemon/cli/commands.hpp"
#include "daemon/cli/progress_bar.hpp"
#include "daemon/cli/stream_view.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

// The commands that wait for a run to end.

namespace sinkd::cli {
namespace {

namespace json = boost::json;

constexpr Duration redraw_interval{200};

/// Whether SIGINT or SIGTERM, which must be blocked, comes within this time.
bool signalled(Duration within = {}) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  const timespec timeout{.tv_sec = 0, .tv_nsec = std::chrono::nanoseconds(within).count()};
  return sigtimedwait(&signals, nullptr, &timeout) > 0;
}

OrExit<json::value> row_of_run(const Client& client, const std::string& run_id) {
  const http::Request request{.method = "GET", .path = {"streams", run_id}};
  if (const std::optional<json::value> row = client.ask_quietly(request)) {
    return *row;
  }
  // A process that runs one stream alone ends with that run.
  const auto run = client.reader(DaemonIs::down).run(run_id).value_or(std::nullopt);
  if (run && is_terminal(run->state.phase)) {
    return status_row(*run);
  }
  OrExit<json::value> row = client.ask(request);
  if (!row && row.error() == Exit::daemon_not_running) {
    warn("the run has not ended: it goes on once the daemon is back");
  }
  return row;
}

/// Returns its last row. A signal that is blocked stops the run.
OrExit<json::value> await_end(const Client& client, const std::string& name,
                              const std::string& run_id) {
  ProgressBar bar;
  bool stopping = false;
  while (true) {
    OrExit<json::value> row = row_of_run(client, run_id);
    if (!row || row->at("terminal") != 0) {
      return row;
    }
    bar.draw_run(*row);
    stopping = stopping || signalled();
    // Whatever comes of these, the next row tells it.
    if (stopping) {
      std::ignore = client.ask_quietly(
          {.method = "POST", .path = {"streams", run_id, "stop"}, .query = {{"signal", ""}}});
    }
    std::ignore = client.ask_quietly(
        {.method = "POST",
         .path = {"streams", name, "wait"},
         .query = {{"for", "ended"}, {"timeout", fmt::format("{}ms", redraw_interval.count())}}});
  }
}

/// `wanted` is the one state that counts as a success, if any.
Exit follow(const Client& client, const std::string& name, const std::string& run_id, bool json,
            std::optional<Phase> wanted = std::nullopt) {
  const OrExit<json::value> row = await_end(client, name, run_id);
  if (!row) {
    return row.error();
  }
  print_streams(as_rows(*row), json);
  std::ignore = std::fflush(stdout);
  const std::string state = shown(row->at("state"));
  if (wanted ? state == name_of(*wanted) : row->at("success") != 0) {
    return Exit::success;
  }
  const std::string error = shown(row->at("error"));
  return complain(Exit::failure, fmt::format("'{}' has ended as {}{}{}", name, state,
                                             error.empty() ? "" : ": ", error));
}

Exit command_and_follow(const Client& client, const Options& options, const std::string& action,
                        std::optional<Phase> wanted = std::nullopt) {
  const OrExit<json::value> row = client.ask(stream_request(options, action), Client::deliberate);
  return row ? follow(client, shown(row->at("name")), shown(row->at("run_id")), options.json,
                      wanted)
             : row.error();
}

}  // namespace

Exit stream_finish(const Client& client, const Options& options) {
  return command_and_follow(client, options, "finish", Phase::finished);
}

Exit stream_run(const Client& client, const Options& options) {
  hold_signals();
  const std::string name = options.name.value_or("");
  const Alone alone{
      .stream = name, .fresh = options.fresh, .follow = [&](const std::string& run_id) {
        return std::to_underlying(follow(client, name, run_id, options.json));
      }};
  std::string awaited;
  do {
    const OrExit<Client::Sighting> daemon = client.look();
    if (!daemon) {
      return daemon.error();
    }
    if (daemon->is == DaemonIs::up || daemon->only_stream == name) {
      return command_and_follow(client, options, "start");
    }
    if (daemon->is == DaemonIs::down) {
      if (const std::optional<Exit> failure = run_alone(options, alone)) {
        return *failure;
      }
    } else if (std::exchange(awaited, daemon->only_stream) != daemon->only_stream) {
      warn(fmt::format("waiting for the run of '{}', which has the state folder", awaited));
    }
  } while (!signalled(redraw_interval));
  return complain(Exit::failure, "stopped by a signal before the run began");
}

}  // namespace sinkd::cli
