#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "core/store/reader.hpp"
#include "daemon/service/api.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd {
namespace {

namespace json = boost::json;
using http::Code;
using http::failure;

/// For the grace, and for a hung connector to be left behind.
constexpr Duration longest_halt = Stream::halt_grace + std::chrono::seconds(10);

}  // namespace

std::optional<bool> wants_fresh(const http::Request& request) {
  json::error_code wrong;
  const json::value body = json::parse(request.body.empty() ? "{}" : request.body, wrong);
  for (const bool fresh : {true, false}) {
    if (body == json::object{{"fresh", fresh}}) {
      return fresh;
    }
  }
  return body == json::object() ? std::optional(request.flag("fresh")) : std::nullopt;
}

void Api::streams(const Exchange& exchange) {
  json::array rows;
  for (const auto& [name, run] : supervisor_.last_runs()) {
    if (run->current) {
      rows.push_back(row_of(*run));
    }
  }
  exchange.ok(std::move(rows));
}

void Api::stream(const Exchange& exchange) {
  find_run(exchange, [this, reply = exchange.reply](const StreamRecord& run) {
    reply({.body = row_of(run)});
  });
}

void Api::stream_statistics(const Exchange& exchange) {
  find_run(exchange, [reply = exchange.reply](const StreamRecord& run) {
    reply({.body = statistics_rows(run)});
  });
}

void Api::stream_history(const Exchange& exchange) {
  find_run(exchange, [this, request = exchange.request,
                      reply = exchange.reply](const StreamRecord& run) {
    const auto run_id = request.flag("all") ? std::nullopt : std::optional(run.run_id);
    answer_with_history(request, reply,
                        [name = run.name, run_id](const Reader& reader, const HistoryRange& range) {
                          return reader.stream_history(name, run_id, range);
                        });
  });
}

void Api::start_stream(const Exchange& exchange) {
  const std::optional<bool> fresh = wants_fresh(exchange.request);
  if (!fresh) {
    exchange.reply(failure(Code::bad_request, "the body is not understood",
                           {R"(Send none, or {"fresh": true}.)"}));
    return;
  }
  find_run(exchange, [this, fresh = *fresh, reply = exchange.reply](const StreamRecord& run) {
    command(run.name, reply, [fresh](Stream& it) { return it.start(fresh); });
  });
}

void Api::pause_stream(const Exchange& exchange) {
  command_run(exchange, &Stream::pause);
}

void Api::resume_stream(const Exchange& exchange) {
  command_run(exchange, &Stream::resume);
}

void Api::stop_stream(const Exchange& exchange) {
  const Agent by = exchange.request.flag("signal") ? Agent::signal : Agent::user;
  command_run(exchange, [by](Stream& it) { return it.stop(by); });
}

void Api::finish_stream(const Exchange& exchange) {
  command_run(exchange, &Stream::finish);
}

void Api::find_run(const Exchange& exchange, std::function<void(const StreamRecord&)> then) {
  std::vector<std::string_view> known;
  for (const auto& [name, run] : supervisor_.last_runs()) {
    if (run->current && run->answers_to(exchange.name)) {
      then(*run);
      return;
    }
    known.emplace_back(run->current ? std::string_view(run->name) : "");
  }
  const http::Response missing = not_a("stream", exchange.name, known);
  around_.journal.flush(
      [this, id = exchange.name, missing, then = std::move(then), reply = exchange.reply] {
        around_.loop.offload(
            *queries_, [reader = Reader(state_dir_, DaemonIs::up), id] { return reader.run(id); },
            [missing, then, reply](const Result<std::optional<StreamRecord>>& run) {
              if (run && *run) {
                then(**run);
              } else {
                reply(run ? missing : failure(Code::internal_error, run.error()));
              }
            });
      });
}

void Api::command_run(const Exchange& exchange, StreamCommand act) {
  find_run(exchange, [this, act = std::move(act), reply = exchange.reply](const StreamRecord& run) {
    if (run.current) {
      command(run.name, reply, act);
    } else {
      reply(failure(Code::conflict, fmt::format("that run of '{}' is over: it is {}", run.name,
                                                name_of(run.state.phase))));
    }
  });
}

void Api::command(const std::string& name, const http::Reply& reply, const StreamCommand& act) {
  auto* const found = supervisor_.find<Stream>(name);
  if (found == nullptr) {
    reply(only_ ? busy_alone() : not_a("stream", name, {}));
    return;
  }
  if (administration_.releasing(name)) {
    reply(failure(Code::conflict, fmt::format("'{}' is being released", name)));
    return;
  }
  if (const Result<> accepted = act(*found); !accepted) {
    reply(failure(Code::conflict, accepted.error()));
    return;
  }
  const auto row = std::make_shared<json::object>();
  found->when(
      [found, row] {
        *row = status_row(*found);
        return !found->state().halt;
      },
      longest_halt, [row, reply](bool /*in_time*/) { reply({.body = *row}); });
}

json::object Api::row_of(const StreamRecord& run) const {
  const auto* live = supervisor_.find<Stream>(run.name);
  return live != nullptr && live->record().number == run.number ? status_row(*live)
                                                                : status_row(run);
}

}  // namespace sinkd
