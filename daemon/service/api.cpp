#include "daemon/service/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/value_from.hpp>

#include "config/scalars.hpp"
#include "config/value.hpp"
#include "daemon/page/page.hpp"
#include "daemon/service/metrics.hpp"
#include "daemon/service/openapi.hpp"
#include "daemon/service/rows.hpp"
#include "daemon/service/wait.hpp"

namespace sinkd {
namespace {

namespace json = boost::json;
using http::Code;
using http::failure;

/// What can be said truly by a process that has taken up no sink.
bool concerns_no_sink(const http::Request& request, const std::string& stream) {
  const std::string first = request.path.empty() ? "" : request.path.front();
  const bool names_it = first == "sinks" && request.path.size() > 2 && request.path[1] == stream;
  return first == "health" || first == "streams" || first == "logs" || first == "events" ||
         (names_it && request.path[2] == "wait");
}

std::optional<int> replicas_in(const std::string& body) {
  json::error_code wrong;
  const json::value parsed = json::parse(body, wrong);
  const json::value* replicas = parsed.find_pointer("/replicas", wrong);
  const int count = replicas != nullptr ? replicas->to_number<int>(wrong) : 0;
  return wrong || count < 0 || count > config::max_replicas ? std::nullopt : std::optional(count);
}

}  // namespace

const std::vector<Api::Route>& Api::routes() {
  using enum Petition::Kind;
  static const std::vector<Route> all{
      {"GET", {"health"}, &Api::health},
      {"GET", {"metrics"}, &Api::metrics},
      {"GET", {"openapi.json"}, &Api::description},
      {"GET", {"sinks"}, &Api::sinks},
      {"GET", {"stats"}, &Api::statistics},
      {"GET", {"sinks", "*"}, &Api::sink},
      {"GET", {"sinks", "*", "stats"}, &Api::sink_statistics},
      {"GET", {"sinks", "*", "history"}, &Api::history},
      {"POST", {"sinks", "*", "wait"}, &Api::wait, watch},
      {"POST", {"sinks", "*", "pause"}, &Api::pause, order},
      {"POST", {"sinks", "*", "resume"}, &Api::resume, order},
      {"POST", {"sinks", "*", "restart"}, &Api::restart, order},
      {"POST", {"sinks", "*", "skip"}, &Api::skip, once},
      {"POST", {"sinks", "*", "reset"}, &Api::reset, once},
      {"POST", {"sinks", "*", "release"}, &Api::release, once},
      {"GET", {"streams"}, &Api::streams},
      {"GET", {"streams", "*"}, &Api::stream},
      {"GET", {"streams", "*", "stats"}, &Api::stream_statistics},
      {"GET", {"streams", "*", "history"}, &Api::stream_history},
      {"POST", {"streams", "*", "start"}, &Api::start_stream, order},
      {"POST", {"streams", "*", "pause"}, &Api::pause_stream, order},
      {"POST", {"streams", "*", "resume"}, &Api::resume_stream, order},
      {"POST", {"streams", "*", "stop"}, &Api::stop_stream, order},
      {"POST", {"streams", "*", "finish"}, &Api::finish_stream, order},
      {"POST", {"streams", "*", "wait"}, &Api::wait, watch},
      {"POST", {"streams", "*", "reset"}, &Api::reset, once},
      {"POST", {"streams", "*", "release"}, &Api::release, once},
      {"GET", {"leavings"}, &Api::leavings},
      {"GET", {"clusters"}, &Api::clusters},
      {"PUT", {"clusters", "*"}, &Api::scale},
      {"POST", {"reload"}, &Api::reload},
      {"GET", {"access"}, &Api::access},
      {"GET", {"events"}, &Api::events},
      {"GET", {"logs"}, &Api::logs},
      {"GET", {"logs", "recent"}, &Api::recent_logs},
      {"GET", {}, &Api::page_file},
      {"GET", {"page", "*"}, &Api::page_file},
  };
  return all;
}

Api::Api(Surroundings& around, Supervisor& supervisor, Administration& administration,
         Logbook& logbook, std::filesystem::path state_dir)
    : around_(around),
      supervisor_(supervisor),
      administration_(administration),
      state_dir_(std::move(state_dir)),
      queries_(around.loop.make_lane("queries")),
      transitions_(around.loop),
      log_lines_(around.loop) {
  feed_followers(logbook);
  around.membership.employ(std::bind_front(&Api::serve_relayed, this));
}

const Api::Route* Api::route_to(const http::Request& request) {
  const auto route = std::ranges::find_if(routes(), [&](const Route& candidate) {
    return std::ranges::equal(candidate.path, request.path, [](auto wanted, const auto& given) {
      return wanted == "*" || wanted == given;
    });
  });
  return route == routes().end() ? nullptr : &*route;
}

void Api::handle(const http::Request& request, const http::Reply& reply) {
  const Route* route = route_to(request);
  if (route == nullptr) {
    reply(failure(Code::not_found, "there is no such route"));
    return;
  }
  if (route->method != request.method) {
    reply(failure(Code::method_not_allowed, fmt::format("this route takes {}", route->method)));
    return;
  }
  for (const char* flag : {"all", "dry_run", "fresh", "from_now", "no_check", "signal"}) {
    if (!request.boolean(flag).has_value()) {
      reply(failure(Code::bad_request, fmt::format("`{}` must be true or false", flag)));
      return;
    }
  }
  if (closed_ && request.method != "GET") {
    reply(failure(Code::stopping, "the daemon is stopping"));
    return;
  }
  if (only_ && !concerns_no_sink(request, *only_)) {
    reply(busy_alone());
    return;
  }
  if (!around_.membership.informed() && route->answer != &Api::health) {
    around_.membership.when_informed(std::bind_front(&Api::handle, this, request, reply));
    return;
  }
  const http::Reply once_written = [this, reply](http::Response response) {
    around_.journal.flush(std::bind_front(reply, std::move(response)));
  };
  const bool named = std::ranges::count(route->path, "*") > 0;
  const Exchange exchange{
      .request = request, .name = named ? request.path[1] : "", .reply = once_written};
  if (!route->for_the_keeper || !relay(*route->for_the_keeper, exchange)) {
    (this->*route->answer)(exchange);
  }
}

void Api::health(const Exchange& exchange) {
  const auto answer = [this, reply = exchange.reply] {
    const std::optional<Error> trouble = around_.trouble();
    json::object body{{"status", trouble ? "degraded" : "ok"},
                      {"node", around_.host.node},
                      {"version", SINKD_VERSION}};
    if (only_) {
      body["only_stream"] = *only_;
    }
    if (trouble) {
      body["error"] = trouble->cause;
      body["hints"] = json::value_from(trouble->hints);
    }
    reply({.body = std::move(body)});
  };
  // The reply waits for the database too, and a liveness probe often allows one second in all.
  around_.journal.flush(answer, Duration(200));
}

void Api::metrics(const Exchange& exchange) {
  exchange.reply({.document = scrape(around_, supervisor_, administration_)});
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): all routes have one type.
void Api::description(const Exchange& exchange) {
  exchange.ok(api_description());
}

void Api::sinks(const Exchange& exchange) {
  json::array rows;
  for (const Sink* each : supervisor_.all<Sink>()) {
    rows.push_back(status_row(*each));
  }
  exchange.ok(std::move(rows));
}

void Api::statistics(const Exchange& exchange) {
  json::array rows;
  for (const Sink* each : supervisor_.all<Sink>()) {
    rows.push_back(statistics_row(each->record()));
  }
  exchange.ok(std::move(rows));
}

void Api::sink(const Exchange& exchange) {
  if (const Sink* found = find_sink(exchange)) {
    exchange.ok(status_row(*found));
  }
}

void Api::sink_statistics(const Exchange& exchange) {
  if (const Sink* found = find_sink(exchange)) {
    exchange.ok(statistics_row(found->record()));
  }
}

void Api::wait(const Exchange& exchange) {
  const std::optional<Duration> timeout =
      config::parse_duration(exchange.request.parameter("timeout").value_or("60s"));
  if (!timeout) {
    exchange.reply(
        failure(Code::bad_request, "`timeout` is not a duration", {"Write it like 30s."}));
    return;
  }
  const Wait wanted{.goal = exchange.request.parameter("for").value_or(""),
                    .timeout = *timeout,
                    .reply = exchange.reply,
                    .abandoned = exchange.request.abandoned};
  if (auto* running = supervisor_.find<Stream>(exchange.name)) {
    wait_for(*running, wanted);
  } else if (const SinkRecord* dropped = supervisor_.find_dropped(exchange.name);
             dropped != nullptr && !only_) {
    wait_for(*dropped, wanted);
  } else if (Sink* found = find_sink(exchange)) {
    wait_for(*found, wanted);
  }
}

void Api::pause(const Exchange& exchange) {
  if (find_sink(exchange) != nullptr) {
    around_.membership.set_paused(exchange.name, true, status_when_settled(exchange));
  }
}

void Api::resume(const Exchange& exchange) {
  if (find_sink(exchange) != nullptr) {
    around_.membership.set_paused(exchange.name, false, status_when_settled(exchange));
  }
}

void Api::restart(const Exchange& exchange) {
  Sink* found = find_sink(exchange);
  if (found == nullptr) {
    return;
  }
  if (const SinkState& state = found->record().state; !state.placed()) {
    exchange.reply(
        failure(Code::conflict, fmt::format("'{}' is paused", exchange.name), state.hints));
    return;
  }
  found->restart();
  status_when_settled(exchange)();
}

void Api::skip(const Exchange& exchange) {
  if (Sink* found = find_sink(exchange)) {
    found->skip(status_or(Code::conflict, exchange));
  }
}

void Api::reset(const Exchange& exchange) {
  Runner* found = supervisor_.find<Stream>(exchange.name);
  found = found != nullptr ? found : find_sink(exchange);
  if (found != nullptr) {
    const std::optional<std::string> table = exchange.request.parameter("table");
    found->reset({.start = exchange.request.flag("from_now") ? Start::present : Start::beginning,
                  .table = table ? config::TablePattern::exact(*table).text() : ""},
                 status_or(Code::connector_failed, exchange));
  }
}

void Api::release(const Exchange& exchange) {
  if (only_) {
    exchange.reply(busy_alone());
  } else if (is_known(exchange)) {
    administration_.release(exchange.name, exchange.request.flag("dry_run"), exchange.reply);
  }
}

void Api::leavings(const Exchange& exchange) {
  json::array elsewhere;
  for (const ClusterView& cluster : around_.membership.clusters()) {
    for (const auto& [name, warnings] : cluster.disagreements()) {
      if (supervisor_.find<Runner>(name) == nullptr) {
        elsewhere.push_back({{"name", name}, {"warning", warnings.front()}});
      }
    }
  }
  administration_.survey_leavings(
      [elsewhere, reply = exchange.reply](const Leavings::Warnings& warnings) {
        json::array rows = elsewhere;
        for (const auto& [name, warning] : warnings) {
          rows.push_back({{"name", name}, {"warning", warning}});
        }
        reply({.body = std::move(rows)});
      });
}

// NOLINTNEXTLINE(readability-make-member-function-const): all routes have one type.
void Api::clusters(const Exchange& exchange) {
  json::array rows;
  for (const ClusterView& cluster : around_.membership.clusters()) {
    rows.push_back(cluster_row(cluster));
  }
  exchange.ok(std::move(rows));
}

void Api::scale(const Exchange& exchange) {
  const auto view = [this, name = exchange.name]() -> http::Response {
    std::vector<std::string_view> known;
    const std::vector<ClusterView> all = around_.membership.clusters();
    for (const ClusterView& cluster : all) {
      if (cluster.name == name) {
        return {.body = cluster_row(cluster)};
      }
      known.emplace_back(cluster.name);
    }
    return not_a("cluster", name, known);
  };
  if (const http::Response before = view(); before.code != Code::ok) {
    exchange.reply(before);
    return;
  }
  const std::optional<int> replicas = replicas_in(exchange.request.body);
  if (!replicas) {
    exchange.reply(
        failure(Code::bad_request,
                fmt::format("`replicas` must be a whole number from 0 to {}", config::max_replicas),
                {R"(The body looks like {"replicas": 1}.)"}));
    return;
  }
  around_.membership.scale(exchange.name, *replicas, [this, view, reply = exchange.reply] {
    supervisor_.settle([view, reply] { reply(view()); });
  });
}

void Api::reload(const Exchange& exchange) {
  administration_.reload(
      {.dry_run = exchange.request.flag("dry_run"), .check = !exchange.request.flag("no_check")},
      exchange.reply);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): all routes have one type.
void Api::access(const Exchange& exchange) {
  exchange.ok({{"may_act", exchange.request.may_act}});
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): all routes have one type.
void Api::page_file(const Exchange& exchange) {
  exchange.reply(page::file(exchange.request.path.empty() ? "index.html" : exchange.name));
}

http::Response Api::not_a(std::string_view kind, const std::string& name,
                          const std::vector<std::string_view>& known) const {
  std::vector<std::string> hints;
  if (kind == "sink" && supervisor_.find<Stream>(name) != nullptr) {
    hints = {"That is a stream: see `sinkd stream --help`."};
  } else if (kind == "stream" && supervisor_.find<Sink>(name) != nullptr) {
    hints = {"That is a sink: see `sinkd --help`."};
  } else if (const std::optional<std::string> nearest = config::nearest_name(name, known)) {
    hints = {fmt::format("Did you mean '{}'?", *nearest)};
  }
  return failure(Code::not_found, fmt::format("there is no {} named '{}'", kind, name), hints);
}

http::Response Api::busy_alone() const {
  return failure(
      Code::stopping,
      fmt::format("the daemon is not running: `sinkd stream run {}` has its state folder",
                  only_.value_or("")),
      {"Start it once that run has ended."});
}

Sink* Api::find_sink(const Exchange& exchange) const {
  if (auto* found = supervisor_.find<Sink>(exchange.name)) {
    return found;
  }
  if (supervisor_.find_dropped(exchange.name) != nullptr && !only_) {
    exchange.reply(failure(Code::not_found, fmt::format("'{}' has been dropped", exchange.name),
                           {fmt::format("`sinkd history {}` shows its past.", exchange.name)}));
    return nullptr;
  }
  std::vector<std::string_view> known;
  for (const Runner* job : supervisor_.all<Runner>()) {
    known.emplace_back(job->plan().name);
  }
  exchange.reply(only_ ? busy_alone() : not_a("sink", exchange.name, known));
  return nullptr;
}

bool Api::is_known(const Exchange& exchange) const {
  return supervisor_.find_dropped(exchange.name) != nullptr ||
         supervisor_.last_runs().contains(exchange.name) || find_sink(exchange) != nullptr;
}

Task Api::status_when_settled(const Exchange& exchange) {
  return [this, name = exchange.name, reply = exchange.reply] {
    supervisor_.settle([this, name, reply] {
      const bool is_stream = supervisor_.find<Stream>(name) != nullptr;
      (this->*(is_stream ? &Api::stream : &Api::sink))(
          {.request = {}, .name = name, .reply = reply});
    });
  };
}

Runner::Done Api::status_or(Code code, const Exchange& exchange) {
  return [code, reply = exchange.reply,
          status = status_when_settled(exchange)](const Result<>& outcome) mutable {
    if (outcome) {
      status();
    } else {
      reply(failure(code, outcome.error()));
    }
  };
}

}  // namespace sinkd
