#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/model/sandbox.hpp"
#include "core/model/text.hpp"
#include "core/supervisor/check.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/progress_bar.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/host.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

json::object finding_row(const std::string& name, const Finding& finding,
                         const Scrubber& scrubber) {
  constexpr std::array severities{"note", "warning", "problem"};
  json::array hints;
  for (const std::string& hint : finding.hints) {
    hints.emplace_back(scrubber.scrub(hint));
  }
  return {{"name", name},
          {"severity", severities.at(std::to_underlying(finding.severity))},
          {"message", scrubber.scrub(finding.text)},
          {"hints", std::move(hints)}};
}

void print_findings(const json::array& rows) {
  for (const json::value& row : rows) {
    const std::string severity = shown(row.at("severity"));
    const Colour colour = severity == "problem" ? Colour::red : Colour::yellow;
    fmt::print("{}: {}: {}\n", shown(row.at("name")),
               painted(severity, severity == "note" ? Colour::none : colour),
               shown(row.at("message")));
    for (const json::value& hint : row.at("hints").as_array()) {
      fmt::print("  {}\n", shown(hint));
    }
  }
}

CheckReport check_online(const config::Configuration& configuration, const Scrubber& scrubber) {
  const Result<Remembered> stored = Reader(configuration.state_dir, DaemonIs::up).remembered();
  if (!stored) {
    warn(stored.error().cause + "; checking as if no daemon had run here");
  }
  const Remembered remembered = stored.value_or(Remembered{});
  raise_descriptor_limit();
  Logbook unheard(scrubber);
  CheckReport report =
      check_jobs(configuration.jobs, configuration.connections, configuration.forums,
                 this_host(configuration, remembered, unheard), remembered.intent);
  if (const Result<http::Tls> tls = tls_for(configuration.api); !tls) {
    report.emplace_back("api", Findings{{.severity = Severity::problem,
                                         .text = tls.error().cause,
                                         .hints = tls.error().hints}});
  }
  return report;
}

CheckReport check_offline(const config::Configuration& configuration) {
  CheckReport report;
  for (const JobPlan& plan : configuration.jobs) {
    report.emplace_back(plan.name, plan.destination.notes);
  }
  for (const auto& [name, forum] : configuration.forums) {
    report.emplace_back("cluster " + name, forum.notes);
  }
  return report;
}

std::string verdict_on(std::ptrdiff_t failed, const Options& options) {
  if (options.offline) {
    return "no connection was tried";
  }
  return failed == 0 ? "every connection and job passed"
                     : fmt::format("{} of its connections and jobs failed", failed);
}

Exit no_such_stream(const config::Configuration& configuration, const std::string& name) {
  std::vector<std::string_view> streams;
  for (const JobPlan& plan : configuration.jobs) {
    if (plan.stream) {
      streams.emplace_back(plan.name);
    }
  }
  const std::optional<std::string> nearest = config::nearest_name(name, streams);
  return complain(Exit::failure, fmt::format("there is no stream named '{}'", name),
                  {nearest ? fmt::format("Did you mean '{}'?", *nearest)
                           : "`sinkd stream list` shows those that there are."});
}

std::optional<Exit> refuse_alone(const config::Configuration& configuration,
                                 const std::string& name) {
  const auto plan = std::ranges::find(configuration.jobs, name, &JobPlan::name);
  if (plan == configuration.jobs.end() || !plan->stream) {
    return no_such_stream(configuration, name);
  }
  if (plan->shared) {
    return complain(Exit::daemon_not_running,
                    fmt::format("'{}' cannot run alone: another member of the cluster '{}' may be "
                                "running it",
                                name, plan->cluster),
                    {"Start the daemon, or run the command where one is up."});
  }
  return std::nullopt;
}

Exit cannot_start(Exit exit, const Error& error) {
  Notifier::report_failure(error.cause);
  return complain(exit, error.cause, error.hints);
}

void warn_if_not_owner(const std::filesystem::path& state_dir) {
  struct stat folder{};
  if (stat(state_dir.c_str(), &folder) == 0 && folder.st_uid != geteuid()) {
    warn(
        fmt::format("{} is another user's, who may be unable to write where this run does; "
                    "`systemctl start sinkd-stream@NAME` runs a stream as the service's user",
                    state_dir.string()));
  }
}

/// Returns only if it cannot start: with nothing if it is to run alone, and the folder is taken.
std::optional<Exit> serve(const Options& options, const std::optional<Alone>& alone) {
  const ConfigurationFile file = configuration_file(options);
  auto configuration = file.load();
  if (!configuration) {
    Notifier::report_failure(configuration.error().front());
    return complain_of_mistakes(configuration.error());
  }
  if (const auto refused = alone ? refuse_alone(*configuration, alone->stream) : std::nullopt) {
    return refused;
  }
  if (const auto barrier = Sandbox::of_this_process().forbids_writing(configuration->state_dir)) {
    return cannot_start(
        Exit::configuration,
        {.cause = "`state_dir` cannot be used: " + barrier->cause, .hints = {barrier->hint()}});
  }
  if (alone) {
    warn_if_not_owner(configuration->state_dir);
  }
  if (config::LogSettings& log = configuration->log;
      alone && ProgressBar::terminal() == stderr && log.level == LogLevel::info && !log.file) {
    log.level = LogLevel::warning;  // The bar says the rest.
  }
  Scrubber scrubber;
  scrubber.hide(configuration->secrets);
  Logbook logbook(scrubber);
  if (const Result<> opened = logbook.configure(configuration->log); !opened) {
    return cannot_start(Exit::configuration, opened.error());
  }
  if (const auto tls = tls_for(alone ? config::ApiSettings() : configuration->api); !tls) {
    return cannot_start(Exit::configuration, tls.error());
  }
  StateFolder folder(configuration->state_dir);
  const Error error = run_daemon(file, std::move(*configuration), folder, scrubber, logbook, alone);
  return alone && folder.contested() ? std::nullopt
                                     : std::optional(cannot_start(Exit::failure, error));
}

}  // namespace

Exit run(const Options& options) {
  hold_signals();
  return serve(options, std::nullopt).value_or(Exit::failure);
}

std::optional<Exit> run_alone(const Options& options, const Alone& alone) {
  return serve(options, alone);
}

Exit check(const Options& options) {
  const ConfigurationFile file = configuration_file(options);
  const auto configuration =
      file.load(options.offline ? config::Variables::optional : config::Variables::required);
  if (!configuration) {
    return complain_of_mistakes(configuration.error());
  }
  Scrubber scrubber;
  scrubber.hide(configuration->secrets);
  std::ranges::for_each(configuration->unchecked, warn);
  const CheckReport report =
      options.offline ? check_offline(*configuration) : check_online(*configuration, scrubber);

  json::array rows;
  for (const auto& [name, findings] : report) {
    for (const Finding& finding : findings) {
      rows.push_back(finding_row(name, finding, scrubber));
    }
  }
  const auto failed = std::ranges::count_if(report, has_problem, &CheckReport::value_type::second);
  if (options.json) {
    print_json(rows);
  } else {
    print_findings(rows);
    fmt::print("{} is valid; {}.\n", printable(file.path.string()), verdict_on(failed, options));
  }
  return failed > 0 ? Exit::failure : Exit::success;
}

}  // namespace sinkd::cli
