#include <fmt/core.h>

#include "config/scalars.hpp"
#include "core/model/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/remarks.hpp"
#include "daemon/cli/status_view.hpp"
#include "daemon/cli/stored.hpp"
#include "daemon/cli/stream_view.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

/// What a daemon that is not suspended needs, at most, once its answer is known.
constexpr Duration answer_time = std::chrono::seconds(3);

http::Request post(const Options& options, const std::string& action,
                   std::map<std::string, std::string> query = {}) {
  return {.method = "POST",
          .path = {"sinks", options.name.value_or(""), action},
          .query = std::move(query)};
}

std::string flag(bool set) {
  return set ? "true" : "false";
}

Exit show_status(const OrExit<json::value>& answer, const Options& options) {
  if (!answer) {
    return answer.error();
  }
  const bool is_stream = answer->as_object().contains("run_id");
  (is_stream ? print_streams : print_statuses)(as_rows(*answer), options.json);
  return Exit::success;
}

Exit unconfirmed(const Options& options, const std::string& consequence) {
  if (options.json) {
    print_json(as_rows({{"name", options.name.value_or("")}, {"consequence", consequence}}));
  } else {
    fmt::print("{}\n", consequence);
  }
  std::ignore = std::fflush(stdout);
  return complain(Exit::failure, "nothing was done; add --yes to go ahead");
}

/// Says what the command would do to the job as it is now.
Exit preview(const Client& client, const Options& options, const std::string& kind,
             const std::function<std::string(const json::value&)>& consequence) {
  const OrExit<json::value> job =
      client.ask({.method = "GET", .path = {kind, options.name.value_or("")}});
  return job ? unconfirmed(options, consequence(*job)) : job.error();
}

std::string effect_of_reset(const json::value& job, const Options& options) {
  if (options.table) {
    return fmt::format("The table {} would {}. The job's other tables would go on as they are.",
                       printable(*options.table),
                       options.from_now ? "skip to the present, and its rows and changes that have "
                                          "not been delivered would be lost"
                                        : "be copied again, so its rows would repeat, and its "
                                          "undelivered changes would be lost");
  }
  // A stream does not watch its source between runs.
  const auto amount = [&](std::string_view column) {
    return job.as_object().contains("run_id") ? "" : ": about " + size_in(job, column);
  };
  if (options.from_now) {
    return fmt::format(
        "It would skip to the present. Nothing would repeat, and all that it has not delivered yet "
        "would be lost{}.",
        amount("lag_bytes"));
  }
  return fmt::format(
      "It would start over, so records would repeat. It would send all that its source still "
      "holds{}. A target table that has rows must allow that in `if_not_empty`.",
      amount("retained_bytes"));
}

}  // namespace

Exit reload(const Client& client, const Options& options) {
  const OrExit<json::value> answer = client.ask(
      {.method = "POST",
       .path = {"reload"},
       .query = {{"dry_run", flag(options.dry_run)}, {"no_check", flag(options.no_check)}}},
      Client::patient);
  if (!answer) {
    return answer.error();
  }
  // A daemon from before an upgrade sends none.
  if (const json::value* warnings = answer->as_object().if_contains("warnings")) {
    for (const json::value& warning : warnings->as_array()) {
      warn(shown(warning));
    }
  }
  json::array rows;
  for (const char* change : {"created", "changed", "dropped"}) {
    for (const json::value& name : answer->at(change).as_array()) {
      rows.push_back({{"name", name}, {"change", change}});
    }
  }
  if (options.json) {
    print_json(rows);
    return Exit::success;
  }
  for (const json::value& row : rows) {
    fmt::print("{} {}\n", shown(row.at("change")), shown(row.at("name")));
  }
  fmt::print("{}{}\n", options.dry_run ? "This was a dry run: nothing was applied." : "Reloaded.",
             rows.empty() ? " The jobs are the same." : "");
  return Exit::success;
}

Exit wait(const Client& client, const Options& options) {
  const Duration timeout = config::parse_duration(options.timeout).value_or(Duration::zero());
  const OrExit<json::value> answer =
      client.ask(post(options, "wait", {{"for", options.goal}, {"timeout", options.timeout}}),
                 timeout + answer_time);
  if (answer && options.json) {
    print_json(as_rows(*answer));
  }
  return answer ? Exit::success : answer.error();
}

Exit scale(const Client& client, const Options& options) {
  const OrExit<json::value> answer =
      client.ask({.method = "PUT",
                  .path = {"clusters", options.name.value_or("")},
                  .body = fmt::format(R"({{"replicas":{}}})", options.replicas)});
  if (!answer) {
    return answer.error();
  }
  print_rows(as_rows(*answer), {"name", "replicas", "configured_replicas"}, options.json);
  return Exit::success;
}

Exit pause(const Client& client, const Options& options) {
  return show_status(client.ask(post(options, "pause"), Client::deliberate), options);
}

Exit resume(const Client& client, const Options& options) {
  return show_status(client.ask(post(options, "resume"), Client::deliberate), options);
}

Exit restart(const Client& client, const Options& options) {
  return show_status(client.ask(post(options, "restart"), Client::deliberate), options);
}

Exit skip(const Client& client, const Options& options) {
  if (options.yes) {
    return show_status(client.ask(post(options, "skip"), Client::patient), options);
  }
  return preview(client, options, "sinks", [](const json::value& sink) {
    const std::string error = shown(sink.at("last_error"));
    return !sink.at("blocked").as_bool()
               ? "No record is blocking this sink."
               : "The record that blocks this sink would be lost, and noted in "
                 "rejected_records. The sink's error is:\n  " +
                     error;
  });
}

Exit reset(const Client& client, const Options& options) {
  if (options.yes) {
    http::Request request = post(options, "reset", {{"from_now", flag(options.from_now)}});
    if (options.table) {
      request.query["table"] = *options.table;
    }
    return show_status(client.ask(request, Client::patient), options);
  }
  const bool is_stream = names_a_stream(client, options);
  return preview(client, options, is_stream ? "streams" : "sinks", [&](const json::value& job) {
    const std::string_view earlier = job.at("type") == "kafka"
                                         ? "What it has delivered stays in the topic."
                                         : "What it has delivered is treated as `if_not_empty` "
                                           "says, which may refuse or remove it.";
    return fmt::format("{} {}", effect_of_reset(job, options), earlier);
  });
}

Exit release(const Client& client, const Options& options) {
  const OrExit<json::value> answer =
      client.ask(post(options, "release", {{"dry_run", flag(!options.yes)}}), Client::patient);
  if (!answer) {
    return answer.error();
  }
  if (!options.yes) {
    return unconfirmed(
        options,
        "The job's progress would be removed, and any replication slot and publication "
        "that it made; what it delivered stays. A job that runs under this name again would start "
        "over, "
        "and repeat those records.");
  }
  print_rows(as_rows(*answer), {"name", "released"}, options.json);
  return Exit::success;
}

}  // namespace sinkd::cli
