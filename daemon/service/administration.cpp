#include "daemon/service/administration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "core/supervisor/check.hpp"
#include "daemon/service/connectors.hpp"

namespace sinkd {
namespace {

using http::Code;
using http::failure;

constexpr Duration release_patience = std::chrono::seconds(20);

std::vector<JobPlan> plans_to_check(const std::vector<JobPlan>& plans,
                                    const Difference& difference) {
  std::set<std::string> names(difference.created.begin(), difference.created.end());
  names.insert(difference.changed.begin(), difference.changed.end());
  std::vector<JobPlan> chosen;
  std::ranges::copy_if(plans, std::back_inserter(chosen),
                       [&](const JobPlan& plan) { return names.contains(plan.name); });
  return chosen;
}

/// Each finding is followed by its hints.
struct Remarks {
  std::vector<std::string> problems;
  std::vector<std::string> warnings;
};

Remarks remarks_on(const std::vector<JobPlan>& plans, ConnectionPlans connections,
                   const ForumPlans& forums, const Host& host, const Intent& intent,
                   const Scrubber& scrubber) {
  std::erase_if(connections, [&](const auto& connection) {
    return std::ranges::none_of(plans, [&](const JobPlan& plan) {
      return plan.source.connection == connection.first ||
             plan.destination.connection == connection.first;
    });
  });
  Remarks remarks;
  for (const auto& [name, findings] : check_jobs(plans, connections, forums, host, intent)) {
    for (const Finding& finding : findings) {
      if (finding.severity != Severity::note) {
        auto& lines = finding.severity == Severity::problem ? remarks.problems : remarks.warnings;
        lines.push_back(scrubber.scrub(name + ": " + finding.text));
        std::ranges::transform(finding.hints, std::back_inserter(lines),
                               std::bind_front(&Scrubber::scrub, &scrubber));
      }
    }
  }
  return remarks;
}

/// Progress that another daemon may be advancing is not this one's to remove.
Result<> require_unused(const Ledger& ledger, const Host& host, const std::string& job) {
  const Owner owner = ledger.owner().value_or(host.self);
  const bool ours = owner.machine == host.self.machine && owner.state_dir == host.self.state_dir;
  if (ours || host.presence_of_owner(ledger, job, Call(release_patience)) == Presence::gone) {
    return {};
  }
  return fail(
      {.system = "sinkd",
       .cause = fmt::format("the progress of '{}' is another daemon's: {}", job, owner.description),
       .hints = {"Drop or stop the job there too, and release it there."}});
}

/// The progress goes last, since it says what the source holds.
Result<> run_releases(const ConnectionPlan& source, const ConnectionPlan& destination,
                      const Host& host, const JobContext& context, bool has_committed) {
  Call call(release_patience);
  Result<Progress> progress = destination.peek(context, call);
  if (!progress) {
    return fail(progress.error());
  }
  const Ledger ledger(std::move(*progress));
  Result<> fine = require_unused(ledger, host, context.name);
  // A sink that never committed has made nothing, and whatever has its name is another's.
  if (fine && source.release_source && (has_committed || ledger.generation() > 0)) {
    call = Call(release_patience);
    fine = source.release_source(context, ledger.source(), call);
  }
  call = Call(release_patience);
  return fine ? destination.release(context, call) : fine;
}

}  // namespace

std::expected<config::Configuration, config::Mistakes> ConfigurationFile::load(
    config::Variables variables, const config::Definitions& kept) const {
  auto configuration = config::load(path, all_connectors(), variables, kept);
  if (configuration && state_dir) {
    configuration->state_dir = *state_dir;
  }
  return configuration;
}

Administration::Administration(Surroundings& around, Supervisor& supervisor, Logbook& logbook,
                               Scrubber& scrubber, Port& port, Notifier& notifier,
                               ConfigurationFile file)
    : around_(around),
      supervisor_(supervisor),
      logbook_(logbook),
      scrubber_(scrubber),
      port_(port),
      notifier_(notifier),
      file_(std::move(file)),
      leavings_(around, supervisor),
      errands_(around.loop),
      lane_(around.loop.make_lane("administration")) {}

void Administration::apply(config::Configuration configuration, Task done) {
  configuration_ = std::move(configuration);
  reloads_ = {.last_success_at = around_.loop.wall_time()};
  leavings_.watch(configuration_.connections);
  forget_old_history();
  around_.membership.coordinate(configuration_.forums);
  supervisor_.apply(std::move(configuration_.jobs), configuration_.replicas, std::move(done));
}

std::optional<config::Configuration> Administration::as_runs_began(
    const config::Configuration& present) {
  config::Definitions kept;
  for (const auto& [name, run] : supervisor_.last_runs()) {
    const auto plan = std::ranges::find(present.jobs, name, &JobPlan::name);
    if (is_active(run->state.phase) && !run->definition.empty() && plan != present.jobs.end() &&
        plan->stream && plan->stream->definition != run->definition) {
      kept[name] = run->definition;
    }
  }
  if (kept.empty()) {
    return std::nullopt;
  }
  auto former = file_.load(config::Variables::required, kept);
  for (const auto& [name, definition] : kept) {
    logbook_.log_for(name)(
        LogLevel::warning,
        former
            ? "it has been edited, and its run goes on as it began"
            : "its run goes on as it is configured now, since what it began with no longer fits: " +
                  former.error().front());
  }
  if (!former) {
    return std::nullopt;
  }
  scrubber_.hide(former->secrets);
  return std::move(*former);
}

void Administration::reload(ReloadOptions options, http::Reply reply) {
  errands_.add([this, options, reply = std::move(reply)](Errands::Turn turn) {
    if (!options.dry_run && !closed_) {
      notifier_.reloading();
    }
    const http::Reply logged = [this, options, reply,
                                turn = std::move(turn)](http::Response response) {
      if (!options.dry_run) {
        const bool applied = response.code == Code::ok;
        reloads_.last_succeeded = applied;
        logbook_.log_for("")(applied ? LogLevel::info : LogLevel::error,
                             (applied ? "reloaded: " : "the reload failed: ") +
                                 boost::json::serialize(response.body));
        notifier_.ready();
      }
      reply(std::move(response));
    };
    around_.loop.offload(
        *lane_, [file = file_] { return file.load(); },
        [this, options, logged](auto next) {
          if (next) {
            review(std::move(*next), options, logged);
          } else {
            logged(failure(Code::bad_configuration,
                           "the configuration has mistakes, so nothing was applied", next.error()));
          }
        });
  });
}

void Administration::review(config::Configuration next, ReloadOptions options,
                            const http::Reply& reply) {
  scrubber_.hide(next.secrets);
  const bool moved = next.state_dir != configuration_.state_dir;
  if (moved || next.node.value_or(around_.host.node) != around_.host.node) {
    reply(
        failure(Code::bad_configuration,
                fmt::format("{}: `{}` cannot change while the daemon runs, so nothing was applied",
                            file_.path.string(), moved ? "state_dir" : "node"),
                {"Undo the edit, or restart the daemon."}));
    return;
  }
  ConnectionPlans connections = next.connections;
  std::vector<JobPlan> plans;
  ForumPlans forums;
  if (options.check) {
    std::ranges::copy_if(next.forums, std::inserter(forums, forums.end()),
                         [this](const auto& forum) {
                           const auto former = configuration_.forums.find(forum.first);
                           return former == configuration_.forums.end() ||
                                  former->second.digest != forum.second.digest;
                         });
    plans = plans_to_check(next.jobs, supervisor_.compare(next.jobs));
  }
  around_.loop.offload(
      *lane_,
      std::bind_front(remarks_on, std::move(plans), std::move(connections), std::move(forums),
                      around_.host, around_.membership.intent(), std::cref(scrubber_)),
      [this, next = std::move(next), options, reply](Remarks remarks) mutable {
        if (remarks.problems.empty()) {
          conclude(std::move(next), options, remarks.warnings, reply);
        } else {
          remarks.problems.emplace_back(
              "`sinkd reload --no-check` applies it anyway, as a job that is to be reset needs.");
          reply(failure(Code::conflict, "a job failed its check, so nothing was applied",
                        remarks.problems));
        }
      });
}

void Administration::conclude(config::Configuration next, ReloadOptions options,
                              const std::vector<std::string>& warnings, const http::Reply& reply) {
  if (closed_) {
    reply(failure(Code::stopping, "the daemon is stopping"));
    return;
  }
  const Difference difference = supervisor_.compare(next.jobs);
  const http::Response response{.body = {{"created", boost::json::value_from(difference.created)},
                                         {"changed", boost::json::value_from(difference.changed)},
                                         {"dropped", boost::json::value_from(difference.dropped)},
                                         {"warnings", boost::json::value_from(warnings)}}};
  if (const Result<> opened = options.dry_run ? check_outlets(next) : reopen_outlets(next);
      !opened) {
    reply(failure(Code::bad_configuration, opened.error()));
  } else if (options.dry_run) {
    reply(response);
  } else {
    apply(std::move(next), std::bind_front(reply, response));
  }
}

Result<> Administration::check_outlets(const config::Configuration& next) const {
  const Result<> usable = check_log(next.log);
  return usable ? port_.check(next.api) : usable;
}

/// Even if their settings are the same: the log file may have been moved, or the certificate
/// renewed.
Result<> Administration::reopen_outlets(const config::Configuration& next) {
  if (Result<> logging = logbook_.configure(next.log); !logging) {
    return logging;
  }
  Result<> opened = port_.configure(next.api);
  if (!opened) {
    std::ignore = logbook_.configure(configuration_.log);
  }
  return opened;
}

void Administration::release(std::string name, bool dry_run, http::Reply reply) {
  errands_.add(
      [this, name = std::move(name), dry_run, reply = std::move(reply)](Errands::Turn turn) {
        remove_leavings(name, dry_run, [reply, turn = std::move(turn)](http::Response response) {
          reply(std::move(response));
        });
      });
}

void Administration::remove_leavings(const std::string& name, bool dry_run,
                                     const http::Reply& reply) {
  const auto retired = supervisor_.retired();
  if (!retired.contains(name)) {
    reply(supervisor_.find<Stream>(name) != nullptr
              ? failure(Code::conflict, fmt::format("the run of '{}' has not ended", name),
                        {fmt::format("Run `sinkd stream stop {}` first.", name)})
              : failure(Code::conflict, fmt::format("'{}' has not been dropped", name),
                        {"Remove it from the configuration, and run `sinkd reload` first."}));
    return;
  }
  const Footprint& footprint = retired.at(name).footprint;
  ConnectionPlans connections = configuration_.connections;
  const ConnectionPlan source = connections[footprint.source_connection];
  const ConnectionPlan destination = footprint.destination_connection.empty()
                                         ? all_connectors().without_connection.connection
                                         : connections[footprint.destination_connection];
  if (!destination.release || (!footprint.source_connection.empty() && !source.release_source)) {
    reply(failure(Code::conflict,
                  fmt::format("'{}' used the connection '{}', which is no longer there", name,
                              destination.release ? footprint.source_connection
                                                  : footprint.destination_connection),
                  {"Put the connection back, and run `sinkd reload` first."}));
    return;
  }
  Host host = around_.host;
  if (const SharedCluster* cluster = around_.membership.shared_cluster_of(name)) {
    if (const std::optional<Error> objection = cluster->objection_to_release(name)) {
      reply(failure(Code::conflict, around_.scrubbed(*objection)));
      return;
    }
    host.self.epoch.board = cluster->board().id();  // Whichever member ran it last has let go.
  }
  if (dry_run) {
    reply({.body = {{"name", name}, {"released", false}}});
    return;
  }
  const JobContext context{.name = name,
                           .node = around_.host.node,
                           .progress_key = footprint.progress_key,
                           .destination_place = footprint.destination_place,
                           .scratch_dir = around_.host.scratch_dir,
                           .memory = around_.host.memory,
                           .log = logbook_.log_for(name)};
  releasing_ = name;
  around_.loop.offload(
      *lane_,
      std::bind_front(run_releases, source, destination, host, context,
                      around_.membership.intent().witnessed(context.progress_key) > 0),
      [this, context, reply](const Result<>& released) {
        releasing_.clear();
        if (!released) {
          reply(failure(Code::connector_failed, around_.scrubbed(released.error())));
          return;
        }
        context.log(LogLevel::info, "a user released it: its progress is removed");
        around_.membership.witness(context.name, context.progress_key, 0);
        around_.journal.flush(std::bind_front(
            reply, http::Response{.body = {{"name", context.name}, {"released", true}}}));
      });
}

void Administration::forget_old_history() {
  const Duration keep = configuration_.keep_history;
  around_.journal.forget_before(around_.loop.wall_time() - keep);
  retention_ = around_.loop.after(
      std::clamp<Duration>(keep / 10, std::chrono::seconds(1), std::chrono::hours(1)),
      [this] { forget_old_history(); });
}

}  // namespace sinkd
