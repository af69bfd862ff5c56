#include <fmt/core.h>

#include <algorithm>

#include "daemon/cli/commands.hpp"
#include "daemon/cli/follow.hpp"
#include "daemon/cli/history_view.hpp"
#include "daemon/cli/status_view.hpp"
#include "daemon/cli/stored.hpp"
#include "daemon/cli/stream_view.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

Exit no_such_sink(const std::string& name) {
  return complain(Exit::failure, fmt::format("there is no sink named '{}'", name));
}

OrExit<json::value> last_statuses(const Reader& reader, const std::optional<std::string>& name) {
  OrExit<Remembered> remembered = remembered_in(reader);
  if (!remembered) {
    return std::unexpected(remembered.error());
  }
  std::ranges::sort(remembered->sinks, {}, &SinkRecord::name);
  json::array rows;
  for (SinkRecord& record : remembered->sinks) {
    if (const auto died = step(record.state, event::Unplaced{Pause::daemon_died}, now())) {
      record.state = died->next;
      record.next_retry_at.reset();
    }
    if (record.state.status != Status::dropped && record.name == name.value_or(record.name)) {
      rows.push_back(status_row(record));
    }
  }
  if (name && rows.empty()) {
    return std::unexpected(no_such_sink(*name));
  }
  return rows;
}

Exit show_status(const Client& client, DaemonIs daemon, const Options& options) {
  if (names_a_stream(client, options)) {
    return show_stream(client, daemon, options);
  }
  http::Request request{.method = "GET", .path = {"sinks"}};
  if (options.name) {
    request.path.push_back(*options.name);
  }
  const OrExit<json::value> answer = daemon == DaemonIs::up
                                         ? client.ask(request)
                                         : last_statuses(client.reader(daemon), options.name);
  if (!answer) {
    return answer.error();
  }
  const json::array rows = as_rows(*answer);
  const json::array streams =
      options.name || options.json
          ? json::array()
          : as_rows(all_streams(client, daemon, options).value_or(json::array()));
  if (!rows.empty() || streams.empty()) {
    print_statuses(rows, options.json);
  }
  if (!streams.empty()) {
    fmt::print("{}", rows.empty() ? "" : "\n");
    print_streams(streams, false);
  }
  if (!options.name) {
    warn_of_leavings(client, daemon, options);
  }
  const bool failing = daemon != DaemonIs::up || std::ranges::any_of(rows, [](const auto& row) {
                         return !row.at("failing_since").is_null();
                       });
  return options.check && failing ? Exit::failure : Exit::success;
}

void print_log(const json::array& rows) {
  for (const json::value& row : rows) {
    fmt::print("{}\n", log_line(shown(row.at("time")), shown(row.at("level")),
                                shown(row.at("name")), shown(row.at("message"))));
  }
}

bool print_log_events(bool as_json, const json::array& events) {
  json::array rows;
  for (const json::value& event : events) {
    if (const json::value* missed = event.as_object().if_contains("missed")) {
      warn(fmt::format("up to {} lines came too fast to be shown", shown(*missed)));
    } else {
      rows.push_back(event);
    }
  }
  (as_json ? print_json_lines : print_log)(rows);
  flush_output();
  return true;
}

}  // namespace

Exit status(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  if (!options.watch) {
    return show_status(client, *daemon, options);
  }
  return keep_showing(client, *daemon, [&](DaemonIs is) {
    if (!options.json) {
      begin_picture(is);
    }
    return show_status(client, is, options);
  });
}

Exit history(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (daemon && names_a_stream(client, options)) {
    return show_stream_history(client, *daemon, options);
  }
  const OrExit<Remembered> remembered =
      daemon ? remembered_in(client.reader(*daemon)) : std::unexpected(daemon.error());
  if (!remembered) {
    return remembered.error();
  }
  if (options.name &&
      std::ranges::count(remembered->sinks, *options.name, &SinkRecord::name) == 0) {
    return no_such_sink(*options.name);
  }
  const auto read = [&](const Reader& reader, const Remembered& known, const HistoryRange& range) {
    return known.sinks.empty() ? Relation{} : reader.history(options.name, range);
  };
  return show_history(
      client, *daemon, options,
      {.columns = {"occurred_at", "name", "sink_id", "status", "replica_id", "reason"},
       .read = read});
}

Exit stats(const Client& client, const Options& options) {
  if (names_a_stream(client, options)) {
    return show_stream_statistics(client, options);
  }
  using Path = std::vector<std::string>;
  const OrExit<json::value> answer =
      client.ask({.method = "GET",
                  .path = options.name ? Path{"sinks", *options.name, "stats"} : Path{"stats"}});
  if (!answer) {
    return answer.error();
  }
  print_rows(as_rows(*answer),
             {"name", "replica_id", "messages_staged", "messages_committed", "bytes_staged",
              "bytes_committed", "lag_bytes", "last_commit_at"},
             options.json);
  return Exit::success;
}

Exit logs(const Client& client, const Options& options) {
  http::Request request{
      .method = "GET", .path = {"logs", "recent"}, .query = {{"level", options.level}}};
  if (options.name) {
    request.query["name"] = *options.name;
  }
  if (options.follow) {
    request.path = {"logs"};
    return client.follow(request, std::bind_front(print_log_events, options.json));
  }
  const OrExit<json::value> answer = client.ask(request);
  if (!answer) {
    return answer.error();
  }
  (options.json ? print_json : print_log)(answer->as_array());
  return Exit::success;
}

}  // namespace sinkd::cli
