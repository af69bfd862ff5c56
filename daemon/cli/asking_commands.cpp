#include <fmt/core.h>

#include <algorithm>

#include "config/scalars.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/status_view.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

WallTime now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

Exit no_such_sink(const std::string& name) {
  return complain(Exit::failure, fmt::format("there is no sink named '{}'", name));
}

OrExit<Remembered> remembered_in(const Reader& reader) {
  Result<Remembered> remembered = reader.remembered();
  if (!remembered) {
    return std::unexpected(complain(remembered.error()));
  }
  return std::move(*remembered);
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

OrExit<json::value> last_leavings(const Reader& reader) {
  const OrExit<Remembered> remembered = remembered_in(reader);
  if (!remembered) {
    return std::unexpected(remembered.error());
  }
  std::map<std::string, const SinkRecord*> newest;
  for (const SinkRecord& record : remembered->sinks) {
    newest[record.name] = &record;
  }
  json::array rows;
  for (const auto& [name, record] : newest) {
    if (const auto warning = presumed_leavings(*record, remembered->intent)) {
      rows.push_back({{"name", name}, {"warning", *warning}});
    }
  }
  return rows;
}

/// Dropped sinks have no row, so under --json their warnings go to standard error.
void warn_of_leavings(const Client& client, DaemonIs daemon, bool json) {
  const OrExit<json::value> rows = daemon == DaemonIs::up
                                       ? client.ask({.method = "GET", .path = {"leavings"}})
                                       : last_leavings(client.reader(daemon));
  for (const json::value& row : as_rows(rows.value_or(json::array()))) {
    fmt::print(json ? stderr : stdout, "warning: {}\n", shown(row.at("warning")));
  }
}

std::optional<WallTime> moment_in(const std::string& text) {
  const std::optional<Duration> ago = config::parse_duration(text);
  return ago ? now() - *ago : parse_time(text);
}

/// One column for all that a transition has to say.
void summarise(json::object& row) {
  json::error_code missing;
  const json::value* note = row.at("details").find_pointer("/note", missing);
  const json::value* hint = row.at("details").find_pointer("/hints/0", missing);
  const json::value* reason = row.at("error").is_null() ? hint : &row.at("error");
  reason = note != nullptr ? note : reason;
  const json::value summary = reason != nullptr ? *reason : json::value();
  row["reason"] = summary;
}

}  // namespace

Exit status(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  http::Request request{.method = "GET", .path = {"sinks"}};
  if (options.name) {
    request.path.push_back(*options.name);
  }
  const OrExit<json::value> answer = *daemon == DaemonIs::up
                                         ? client.ask(request)
                                         : last_statuses(client.reader(*daemon), options.name);
  if (!answer) {
    return answer.error();
  }
  const json::array rows = as_rows(*answer);
  print_statuses(rows, options.json);
  if (!options.name) {
    warn_of_leavings(client, *daemon, options.json);
  }
  const bool failing = *daemon == DaemonIs::down || std::ranges::any_of(rows, [](const auto& row) {
    return !row.at("failing_since").is_null();
  });
  return options.check && failing ? Exit::failure : Exit::success;
}

Exit history(const Client& client, const Options& options) {
  const std::optional<WallTime> since = options.since ? moment_in(*options.since) : std::nullopt;
  if (options.since && !since) {
    return complain(Exit::usage, fmt::format("--since: '{}' is not a time", *options.since),
                    {"Give a time ago, like 15m, or a time, like '2026-09-11 21:25:14' (UTC)."});
  }
  const OrExit<DaemonIs> daemon = client.greet();
  const OrExit<Remembered> remembered =
      daemon ? remembered_in(client.reader(*daemon)) : std::unexpected(daemon.error());
  if (!remembered) {
    return remembered.error();
  }
  if (options.name &&
      std::ranges::count(remembered->sinks, *options.name, &SinkRecord::name) == 0) {
    return no_such_sink(*options.name);
  }
  const Result<Relation> relation =
      remembered->sinks.empty() ? Relation{} : client.reader(*daemon).history(options.name, since);
  if (!relation) {
    return complain(relation.error());
  }
  json::array rows = rows_of(*relation);
  if (!options.json) {
    std::ranges::for_each(rows, [](json::value& row) { summarise(row.as_object()); });
  }
  print_rows(rows, {"occurred_at", "name", "sink_id", "status", "replica_id", "reason"},
             options.json);
  return Exit::success;
}

Exit stats(const Client& client, const Options& options) {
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
  const OrExit<json::value> answer = client.ask(request);
  if (!answer) {
    return answer.error();
  }
  if (options.json) {
    print_json(answer->as_array());
    return Exit::success;
  }
  for (const json::value& row : answer->as_array()) {
    fmt::print("{}\n", log_line(shown(row.at("time")), shown(row.at("level")),
                                shown(row.at("name")), shown(row.at("message"))));
  }
  return Exit::success;
}

Exit sql(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  const Result<Relation> relation = client.reader(*daemon).query(options.query);
  if (!relation) {
    return complain(relation.error());
  }
  print_rows(rows_of(*relation), distinct_columns(*relation), options.json);
  return Exit::success;
}

}  // namespace sinkd::cli
