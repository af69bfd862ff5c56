#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <future>

#include "config/scalars.hpp"
#include "core/verify/verify.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/progress_bar.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/verify_view.hpp"
#include "daemon/service/host.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

constexpr Duration meter_interval(200);
/// So that a job that stalls, or is paused, is not waited for to the end.
constexpr Duration longest_single_wait = std::chrono::seconds(10);

/// Has the daemon, if there is one, bring a job up to date.
class Pacer {
 public:
  Pacer(std::filesystem::path socket, const JobPlan& plan, Duration timeout)
      : socket_(std::move(socket)), plan_(plan), timeout_(timeout) {}

  /// See verify::Terms::catch_up.
  Result<std::string> catch_up() {
    for (const Call limit(timeout_); true;) {
      if (std::string state = idleness(); !state.empty()) {
        return state;
      }
      if (limit.over()) {
        timed_out_ = true;
        return fail({.system = "sinkd",
                     .cause = fmt::format("'{}' has not caught up with its source within {}",
                                          plan_.name, duration_text(timeout_)),
                     .hints = {"`sinkd status` shows its lag. To wait longer, give `--timeout`."}});
      }
      const Duration wait = std::min(limit.remaining(), longest_single_wait);
      const auto answer = http::send(
          socket_,
          {.method = "POST",
           .path = {kind(), plan_.name, "wait"},
           .query = {{"for", "caught-up"}, {"timeout", fmt::format("{}ms", wait.count())}}},
          wait + Client::prompt);
      if (answer && answer->code == http::Code::ok) {
        return "";
      }
      if (!answer || answer->code != http::Code::timed_out) {
        return "could not be asked to catch up";
      }
    }
  }

  [[nodiscard]] bool timed_out() const { return timed_out_; }

 private:
  [[nodiscard]] std::string kind() const { return plan_.stream ? "streams" : "sinks"; }

  /// Empty if it is at work.
  [[nodiscard]] std::string idleness() const {
    const auto answer =
        http::send(socket_, {.method = "GET", .path = {kind(), plan_.name}}, Client::prompt);
    if (!answer || answer->code != http::Code::ok) {
      return answer || http::means_not_running(answer.error()) ? "is not running here"
                                                               : "cannot be reached";
    }
    if (!plan_.stream && !answer->body.at("failing_since").is_null()) {
      return "is stalled";
    }
    const std::string state = shown(answer->body.at(plan_.stream ? "state" : "status"));
    const bool works =
        state == "created" || state == "starting" || config::lower_case(state) == "running";
    return works ? "" : "is " + state;
  }

  std::filesystem::path socket_;
  const JobPlan& plan_;
  Duration timeout_;
  bool timed_out_ = false;
};

/// Unlike /tmp, /var/tmp is on a disk.
std::filesystem::path temporary_folder() {
  const char* const named = secure_getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/var/tmp";
}

verify::Rejections rejections_of(const JobPlan& plan, const Reader& reader) {
  verify::Rejections rejections;
  const Result<Relation> rejected =
      reader.query(fmt::format("SELECT coalesce(table_name, ''), coalesce(key, ''), position "
                               "FROM rejected_records WHERE name = '{}'",
                               plan.name));
  for (const SqlRow& row : rejected.value_or(Relation()).rows) {
    const auto text = [&](std::size_t at) { return std::get<std::string>(row[at]); };
    if (plan.source.has_tables && text(1).empty()) {
      ++rejections.unnamed[text(0)];
    } else {
      rejections.named.emplace(text(0), text(plan.source.has_tables ? 1 : 2));
    }
  }
  return rejections;
}

void draw_meter(ProgressBar& bar, const verify::Meter& meter, Duration elapsed) {
  const auto all = static_cast<double>(meter.source_records_estimated.load());
  const auto read = [&](std::uint64_t count) { return std::min(static_cast<double>(count), all); };
  const std::uint64_t rows = meter.source_records + meter.destination_records;
  const std::string stage = meter.round > 1 ? fmt::format("recheck {}", meter.round - 1) : "";
  bar.draw({.share = all > 0 ? std::optional(
                                   (read(meter.source_records) + read(meter.destination_records)) /
                                   (2 * all))
                             : std::nullopt,
            .elapsed = elapsed,
            .counts = shown(rows) + " records",
            .remark = meter.waits ? "waiting for the job to catch up" : stage});
}

Result<verify::Report> compare_with_a_bar(const JobPlan& plan, const JobContext& context,
                                          const verify::Terms& terms) {
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);  // A server may hang up.
  verify::Meter meter;
  auto report =
      std::async(std::launch::async, [&] { return verify::compare(plan, context, terms, meter); });
  const Instant began = std::chrono::steady_clock::now();
  for (ProgressBar bar; report.wait_for(meter_interval) != std::future_status::ready;) {
    draw_meter(bar, meter, std::chrono::floor<Duration>(std::chrono::steady_clock::now() - began));
  }
  std::ignore = std::signal(SIGPIPE, on_broken_pipe);
  return report.get();
}

Exit no_such_job(const config::Configuration& configuration, const std::string& name) {
  std::vector<std::string_view> names(configuration.jobs.size());
  std::ranges::transform(configuration.jobs, names.begin(), &JobPlan::name);
  const std::optional<std::string> nearest = config::nearest_name(name, names);
  return complain(Exit::failure, fmt::format("there is no sink or stream named '{}'", name),
                  {nearest ? fmt::format("Did you mean '{}'?", *nearest)
                           : "Only a job that is in the configuration can be verified."});
}

}  // namespace

Exit verify_job(const Options& options) {
  const std::optional<Duration> timeout = config::parse_duration(options.timeout);
  if (!timeout) {
    return complain(Exit::usage, "--timeout is not a duration", {"Write it like 30s or 5m."});
  }
  const auto configuration = configuration_file(options).load();
  if (!configuration) {
    return complain_of_mistakes(configuration.error());
  }
  const auto plan = std::ranges::find(configuration->jobs, options.name, &JobPlan::name);
  if (plan == configuration->jobs.end()) {
    return no_such_job(*configuration, options.name.value_or(""));
  }
  const Reader reader(configuration->state_dir, DaemonIs::up);
  const Result<Remembered> remembered = reader.remembered();
  if (!remembered) {
    warn(remembered.error().cause + "; verifying as if no daemon had run here");
  }
  raise_descriptor_limit();
  Scrubber scrubber;
  scrubber.hide(configuration->secrets);
  Logbook unheard(scrubber);
  JobContext context =
      this_host(*configuration, remembered.value_or(Remembered{}), unheard).context_for(*plan);
  context.scratch_dir = temporary_folder();

  Pacer pacer(socket_path(configuration->state_dir), *plan, *timeout);
  const Result<verify::Report> report =
      compare_with_a_bar(*plan, context,
                         {.catch_up = [&] { return pacer.catch_up(); },
                          .rejections = rejections_of(*plan, reader),
                          .scratch = {.folder = context.scratch_dir},
                          .most_listed = options.limit});
  if (!report) {
    std::vector<std::string> hints = report.error().hints;
    std::ranges::for_each(hints, [&](std::string& hint) { hint = scrubber.scrub(hint); });
    return complain(
        pacer.timed_out() ? Exit::timed_out : Exit::failure,
        scrubber.scrub(fmt::format("cannot verify '{}': {}", plan->name, report.error().text())),
        hints);
  }
  const json::array rows = verification_rows(plan->name, *report, scrubber);
  options.json ? print_json(rows) : print_verification(plan->name, *report, rows);
  return report->differences() > 0 ? Exit::failure : Exit::success;
}

}  // namespace sinkd::cli
