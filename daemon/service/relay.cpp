// Takes a request for a job of a shared cluster to the member that keeps it.
#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "config/scalars.hpp"
#include "core/model/text.hpp"
#include "daemon/service/api.hpp"

namespace sinkd {
namespace {

namespace json = boost::json;
using http::Code;
using http::failure;

/// For a keeper's death to be noticed, and its successor to halt a stream.
constexpr Duration patience_of_order = std::chrono::seconds(25);
constexpr Duration patience_of_reset = std::chrono::hours(1);
/// So that the keeper's own account of a time-out usually comes first.
constexpr Duration way_back = std::chrono::seconds(1);

Duration patience_for(Petition::Kind kind, const http::Request& request) {
  if (kind == Petition::Kind::watch) {
    const std::string timeout = request.parameter("timeout").value_or("60s");
    return config::parse_duration(timeout).value_or(patience_of_order) + way_back;
  }
  return kind == Petition::Kind::once ? patience_of_reset : patience_of_order;
}

/// `{"code": ..., "body": ...}`, with this member's id for a sink in place of the keeper's.
http::Response response_in(const std::string& text, const Sink* sink) {
  json::error_code wrong;
  json::value answer = json::parse(text, wrong);
  const json::value* code = answer.find_pointer("/code", wrong);
  const json::value* body = answer.find_pointer("/body", wrong);
  if (code == nullptr || body == nullptr || !code->is_int64()) {
    return failure(Code::internal_error, "the answer of the member that has the job is garbled");
  }
  if (json::value* id = answer.find_pointer("/body/id", wrong); id != nullptr && sink != nullptr) {
    *id = sink->record().id();
  }
  return {.code = static_cast<Code>(code->as_int64()), .body = *body};
}

}  // namespace

bool Api::relay(Petition::Kind kind, const Exchange& exchange) {
  std::string job = exchange.name;
  for (const Stream* stream : supervisor_.all<Stream>()) {
    job = stream->record().answers_to(job) ? stream->record().name : job;
  }
  SharedCluster* cluster = around_.membership.shared_cluster_of(job);
  if (cluster == nullptr || supervisor_.find<Runner>(job) == nullptr) {
    return false;
  }
  const http::Request& request = exchange.request;
  const bool starts_over = request.path.back() == "reset" || wants_fresh(request) == true;
  if (const auto error = starts_over ? cluster->objection_to_starting_over(job) : std::nullopt) {
    exchange.reply(failure(Code::conflict, error->cause, error->hints));
    return true;
  }
  const auto answer = [this, job, kind, reply = exchange.reply](const Result<std::string>& text) {
    if (text) {
      reply(response_in(*text, supervisor_.find<Sink>(job)));
      return;
    }
    const Error error = around_.scrubbed(text.error());
    const bool timed_out = kind == Petition::Kind::watch && !closed_;
    reply(timed_out ? failure(Code::timed_out, "timed out: " + error.cause, error.hints)
                    : failure(closed_ ? Code::stopping : Code::connector_failed, error.cause,
                              error.hints));
  };
  cluster->petition({.job = job,
                     .kind = kind,
                     .text = fmt::format("{}\n{}", http::target_of(request), request.body),
                     .patience = patience_for(kind, request),
                     .abandoned = request.abandoned,
                     .answer = answer});
  return true;
}

void Api::serve_relayed(const std::string& text, std::function<bool()> abandoned,
                        std::function<void(std::string)> answer) {
  if (closed_) {
    return;  // The next keeper gets it.
  }
  const http::Reply reply = [this, answer = std::move(answer)](const http::Response& response) {
    const json::object whole{{"code", std::to_underlying(response.code)}, {"body", response.body}};
    around_.journal.flush(std::bind_front(answer, json::serialize(whole)));
  };
  const std::size_t end = std::min(text.find('\n'), text.size());
  http::Request request = http::parse_target(text.substr(0, end)).value_or(http::Request{});
  request.method = "POST";
  request.body = text.substr(std::min(end + 1, text.size()));
  request.abandoned = std::move(abandoned);
  if (const Route* route = route_to(request); route != nullptr && route->for_the_keeper) {
    (this->*route->answer)({.request = request, .name = request.path[1], .reply = reply});
  } else {
    reply(failure(Code::not_found, "the member that has the job has no such route"));
  }
}

}  // namespace sinkd
