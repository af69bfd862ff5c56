#include <fmt/core.h>

#include <algorithm>

#include "daemon/cli/commands.hpp"
#include "daemon/cli/history_view.hpp"
#include "daemon/cli/stored.hpp"
#include "daemon/cli/stream_view.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

/// By name. With no daemon to ask, the file tells of the streams that none has seen yet.
OrExit<std::map<std::string, StreamRecord>> last_runs(const Reader& reader,
                                                      const Options& options) {
  const OrExit<Remembered> remembered = remembered_in(reader);
  if (!remembered) {
    return std::unexpected(remembered.error());
  }
  std::map<std::string, StreamRecord> runs;
  for (StreamRecord run : remembered->streams) {
    run.state = cut_off(run.state, {.by = Agent::crash}, now()).value_or(run.state);
    run.replica.clear();
    if (run.current) {
      runs[run.name] = run;
    }
  }
  const auto configuration = configuration_file(options).load(config::Variables::optional);
  for (const JobPlan& plan : configuration ? configuration->jobs : std::vector<JobPlan>()) {
    if (plan.stream) {
      runs.try_emplace(plan.name, StreamRecord{.name = plan.name,
                                               .type = plan.destination.system,
                                               .cluster = plan.cluster,
                                               .mode = plan.stream->mode,
                                               .limits = plan.stream->limits,
                                               .state = {.since = now()}});
    }
  }
  return runs;
}

/// `id` is a name or a run id.
OrExit<StreamRecord> stored_run(const Reader& reader, const Options& options,
                                const std::string& id) {
  const auto runs = last_runs(reader, options);
  if (!runs) {
    return std::unexpected(runs.error());
  }
  for (const auto& [name, run] : *runs) {
    if (run.answers_to(id)) {
      return run;
    }
  }
  if (const std::optional<StreamRecord> run = reader.run(id).value_or(std::nullopt)) {
    return *run;
  }
  return std::unexpected(complain(Exit::failure, fmt::format("there is no stream named '{}'", id)));
}

Exit show_all(const Client& client, DaemonIs daemon, const Options& options) {
  const OrExit<json::value> rows = all_streams(client, daemon, options);
  if (!rows) {
    return rows.error();
  }
  print_streams(rows->as_array(), options.json);
  warn_of_leavings(client, daemon, options);
  return Exit::success;
}

/// From whoever runs the stream, or else from what `stored` makes of its record.
OrExit<json::value> ask_about(const Client& client, DaemonIs daemon, const Options& options,
                              const http::Request& request,
                              const std::function<json::value(const StreamRecord&)>& stored) {
  if (daemon == DaemonIs::up) {
    return client.ask(request);
  }
  if (const std::optional<json::value> answer = client.ask_quietly(request)) {
    return *answer;
  }
  const OrExit<StreamRecord> run = stored_run(client.reader(daemon), options, request.path.at(1));
  return run ? OrExit<json::value>(stored(*run)) : std::unexpected(run.error());
}

Exit act(const Client& client, const Options& options, const std::string& action) {
  const OrExit<json::value> answer = client.ask(stream_request(options, action), Client::patient);
  if (!answer) {
    return answer.error();
  }
  print_streams(as_rows(*answer), options.json);
  return Exit::success;
}

}  // namespace

http::Request stream_request(const Options& options, const std::string& action) {
  http::Request request{.method = "POST", .path = {"streams", options.name.value_or(""), action}};
  if (options.fresh) {
    request.query["fresh"] = "true";
  }
  return request;
}

OrExit<json::value> all_streams(const Client& client, DaemonIs daemon, const Options& options) {
  if (daemon == DaemonIs::up) {
    return client.ask({.method = "GET", .path = {"streams"}});
  }
  const auto runs = last_runs(client.reader(daemon), options);
  if (!runs) {
    return std::unexpected(runs.error());
  }
  json::array rows;
  for (const auto& [name, run] : *runs) {
    rows.push_back(
        client.ask_quietly({.method = "GET", .path = {"streams", name}}).value_or(status_row(run)));
  }
  return rows;
}

Exit show_stream(const Client& client, DaemonIs daemon, const Options& options) {
  const OrExit<json::value> row = ask_about(
      client, daemon, options, {.method = "GET", .path = {"streams", options.name.value_or("")}},
      [](const StreamRecord& run) { return status_row(run); });
  if (!row) {
    return row.error();
  }
  print_streams(as_rows(*row), options.json);
  warn_of_leavings(client, daemon, options);
  const bool failing = daemon == DaemonIs::down || !row->at("error").is_null();
  return options.check && failing ? Exit::failure : Exit::success;
}

Exit show_stream_statistics(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  const OrExit<json::value> rows = ask_about(
      client, *daemon, options,
      {.method = "GET", .path = {"streams", options.name.value_or(""), "stats"}}, statistics_rows);
  if (!rows) {
    return rows.error();
  }
  print_tables(rows->as_array(), options.json);
  return Exit::success;
}

Exit show_stream_history(const Client& client, DaemonIs daemon, const Options& options) {
  const Reader reader = client.reader(daemon);
  const OrExit<Remembered> remembered = remembered_in(reader);
  if (!remembered) {
    return remembered.error();
  }
  const std::string id = options.name.value_or("");
  const bool is_name = std::ranges::count(remembered->streams, id, &StreamRecord::name) > 0;
  const OrExit<StreamRecord> run =
      is_name ? StreamRecord{.name = id} : stored_run(reader, options, id);
  if (!run) {
    return run.error();
  }
  const auto run_id = is_name ? std::nullopt : std::optional(run->run_id);
  const auto read = [&](const Reader& from, const Remembered& known, const HistoryRange& range) {
    return known.streams.empty() ? Relation{} : from.stream_history(run->name, run_id, range);
  };
  return show_history(
      client, daemon, options,
      {.columns = {"occurred_at", "name", "run_id", "state", "reason"}, .read = read});
}

Exit stream_status(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  return options.name ? show_stream(client, *daemon, options) : show_all(client, *daemon, options);
}

Exit stream_history(const Client& client, const Options& options) {
  const OrExit<DaemonIs> daemon = client.greet();
  return daemon ? show_stream_history(client, *daemon, options) : daemon.error();
}

Exit stream_start(const Client& client, const Options& options) {
  return act(client, options, "start");
}

Exit stream_pause(const Client& client, const Options& options) {
  return act(client, options, "pause");
}

Exit stream_resume(const Client& client, const Options& options) {
  return act(client, options, "resume");
}

Exit stream_stop(const Client& client, const Options& options) {
  return act(client, options, "stop");
}

}  // namespace sinkd::cli
