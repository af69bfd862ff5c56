#include "daemon/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "config/value.hpp"
#include "daemon/cli/commands.hpp"

namespace sinkd::cli {
namespace {

constexpr auto help_footer = R"(Run `sinkd COMMAND --help` for a command's options.

Exit codes: 0 success, 1 failure, 2 usage, 69 the daemon is not running,
78 a mistake in the configuration, 124 time-out.)";

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "sinkd " SINKD_VERSION);
    app_.require_subcommand(0, 1);
    add_common_options(app_);
    add_configured_commands();
    add_asking_commands();
    add_acting_commands();
    add_stream_commands();
    app_.footer(help_footer);
  }

  Exit run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& shown) {
      app_.exit(shown);
      return Exit::success;
    } catch (const CLI::ParseError& wrong) {
      return complain(Exit::usage, wrong.what(), {usage_hint()});
    }
    return command_ ? command_() : complain(Exit::usage, "give a command", {usage_hint()});
  }

 private:
  void add_configured_commands() {
    add("run", "Run the daemon in the foreground. SIGTERM stops it; SIGHUP reloads.", cli::run);
    add("check", "Check the configuration, then each connection. Changes nothing.", check)
        .add_flag("--offline", options_.offline, "Check only the file; needs no secrets");
    CLI::App& verifying = named(
        add("verify", "Compare a job's destination with its source. Changes nothing.", verify_job));
    verifying.add_option("--limit", options_.limit, "List so many differences of each kind")
        ->check(CLI::Range(0, 1'000'000).description(""))
        ->type_name("N")
        ->capture_default_str();
    verifying.add_option("--timeout", options_.timeout, "For the job to catch up; then exit 124")
        ->capture_default_str();
  }

  void add_asking_commands() {
    CLI::App& showing =
        named(add("status", "Show each sink's state, and what is wrong with it.", status), false);
    showing.add_flag("--check", options_.check,
                     "Exit 1 if a sink is failing, or the daemon is down");
    showing.add_flag("-w,--watch", options_.watch,
                     "Show it again every second, and at each change");
    since(followed(named(add("history", "Show every transition, oldest first.", history), false)));
    named(add("stats", "Show what each sink has staged and committed.", stats), false);
    followed(named(add("logs", "Show the daemon's recent log.", logs), false))
        .add_option("--level", options_.level, "At least: debug, info, warning or error")
        ->type_name("L");
    CLI::App& querying = add("sql", "Run a read-only query on the status relations.", sql);
    querying.add_option("QUERY", options_.query, "Such as: SELECT * FROM sink_statuses")
        ->required();
    querying.add_option("--timeout", options_.query_timeout, "Then exit 124")
        ->capture_default_str();
  }

  void add_acting_commands() {
    CLI::App& reloading = add("reload", "Apply the daemon's configuration file.", reload);
    reloading.add_flag("--dry-run", options_.dry_run, "Only say what would change");
    reloading.add_flag("--no-check", options_.no_check, "Apply it even if a job cannot run");

    CLI::App& waiting = named(add("wait", "Wait for a sink or a stream to reach a state.", wait));
    waiting.add_option("--for", options_.goal, "A state, hydrated, or caught-up")
        ->required()
        ->type_name("X");
    waiting.add_option("--timeout", options_.timeout, "Then exit 124")->capture_default_str();

    CLI::App& scaling = add("scale", "Set how many replicas a cluster has.", scale);
    scaling.add_option("CLUSTER", options_.name, "The cluster")->required();
    scaling.add_option("N", options_.replicas, "Holds until the file's value is edited")
        ->required();

    named(add("pause", "Pause a sink, also over restarts of the daemon.", pause));
    named(add("resume", "Resume a paused sink.", resume));
    named(add("restart", "Restart a sink's dataflow now.", restart));
    confirmed(add("skip", "Give up the one record that blocks a sink.", skip));
    CLI::App& resetting =
        confirmed(add("reset", "Start a job over, or skip to the present.", reset));
    resetting.add_flag("--from-now", options_.from_now, "Skip all that has not been delivered");
    resetting.add_option("--table", options_.table, "Only this table, as SCHEMA.TABLE");
    confirmed(
        add("release",
            "Remove the progress and the replication slot of a dropped sink or an ended stream.",
            release));
  }

  void add_stream_commands() {
    parent_ = app_.add_subcommand("stream", "Start, steer and watch streams.")->group("Commands");
    parent_->require_subcommand(0, 1);
    add_common_options(*parent_);
    add("list", "Show each stream's last run.", stream_status);
    freshly(
        add("run", "Start a run and wait for its end, with the daemon or without.", stream_run));
    freshly(add("start", "Start a run, from where the last one stopped.", stream_start));
    named(add("pause", "Commit what has been read, and hold the run.", stream_pause));
    named(add("resume", "Go on with a paused run.", stream_resume));
    named(add("stop", "Commit what has been read, and end the run.", stream_stop));
    named(add("finish", "Cut over: deliver all that the source has now, and end.", stream_finish));
    named(add("status", "Show a stream's last run, or the run with this id.", stream_status),
          false);
    since(followed(named(add("history", "Show every transition, oldest first.", stream_history))));
  }

  CLI::App& add(const std::string& name, const std::string& help,
                const std::function<Exit(const Options&)>& command) {
    CLI::App& added = *parent_->add_subcommand(name, help)->group("Commands");
    add_common_options(added);
    added.callback([this, command] { command_ = std::bind_front(command, options_); });
    return added;
  }

  CLI::App& add(const std::string& name, const std::string& help,
                Exit (*command)(const Client&, const Options&)) {
    return add(name, help, [command](const Options& options) {
      const OrExit<Client> client = Client::locate(options);
      return client ? command(*client, options) : client.error();
    });
  }

  void add_common_options(CLI::App& command) {
    command
        .add_option("-c,--config", options_.configuration,
                    "Default: $SINKD_CONFIG, ./sinkd.yaml, /etc/sinkd/sinkd.yaml")
        ->type_name("FILE");
    command.add_option("--state-dir", options_.state_dir, "Instead of the file's state_dir")
        ->type_name("DIR")
        ->check([](const std::string& folder) { return folder.empty() ? "it is empty" : ""; });
    command.add_flag("--json", options_.json, "Print an array of rows");
  }

  CLI::App& named(CLI::App& command, bool required = true) {
    command.add_option("NAME", options_.name, required ? "The job" : "Only this job")
        ->required(required);
    return command;
  }

  CLI::App& confirmed(CLI::App& command) {
    named(command).add_flag("--yes", options_.yes, "Do it; without this, say what it would do");
    return command;
  }

  CLI::App& followed(CLI::App& command) {
    command.add_flag("-f,--follow", options_.follow, "Go on showing what comes");
    return command;
  }

  void freshly(CLI::App& command) {
    named(command).add_flag("--fresh", options_.fresh, "Begin again, instead of going on");
  }

  void since(CLI::App& command) {
    command
        .add_option("--since", options_.since, "A time ago (15m), or a time (2026-09-11 21:25:14)")
        ->type_name("T");
  }

  std::string usage_hint() {
    CLI::App* given = &app_;
    std::string words = "sinkd";
    while (!given->get_subcommands().empty()) {
      given = given->get_subcommands().front();
      words += " " + given->get_name();
    }
    std::vector<std::string_view> names;
    for (const CLI::App* command : given->get_subcommands(nullptr)) {
      names.emplace_back(command->get_name());
    }
    const std::vector<std::string> stray = given->remaining();
    const auto nearest = stray.empty() ? std::nullopt : config::nearest_name(stray.front(), names);
    return nearest ? "Did you mean `" + words + " " + *nearest + "`?"
                   : "See `" + words + " --help`.";
  }

  CLI::App app_{"Moves log files and database changes exactly once, and tells the truth about it.",
                "sinkd"};
  CLI::App* parent_ = &app_;  ///< Of the commands that are being added.
  Options options_;
  std::function<Exit()> command_;
};

}  // namespace

Exit run_command_line(int argc, char** argv) {
  return CommandLine().run(argc, argv);
}

}  // namespace sinkd::cli
