#include "connectors/postgres/copy_stream.hpp"

#include <fmt/core.h>

#include "connectors/postgres/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto working_query = R"(
  SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = {} AND state IN ('active', 'disabled')
                 AND wait_event IS DISTINCT FROM 'ClientWrite'))";

}  // namespace

Result<> CopyStream::start(const std::string& preparation, const std::string& query, Call& call) {
  const std::string doing = "copy " + name_;
  const Result<> prepared = session_.run(doing, preparation, call);
  return prepared ? session_.send(doing, fmt::format("COPY ({}) TO STDOUT", query), call)
                  : prepared;
}

Result<Chunk> CopyStream::next(Call& call) {
  if (!answered_) {
    if (answered_ = session_.answered(); !answered_) {
      return {};
    }
    if (const Result<Answers> begun = session_.answers(call); !begun) {
      return fail(begun.error());
    }
  }
  Result<Chunk> chunk = session_.receive(call);
  if (chunk && *chunk) {
    flowing_ = heard_ = true;
  }
  ended_ = chunk && !session_.copying();
  return chunk;
}

Result<> CopyStream::excuse_silence(Session& control, Call& call) {
  if (std::exchange(heard_, false)) {
    heard_at_ = Clock::now();
    suspected_ = false;
  }
  if (Clock::now() - heard_at_ < call.patience()) {
    return {};
  }
  Result<Answer> working =
      control.ask_one("copy " + name_, fmt::format(working_query, session_.pid()), call);
  if (!working) {
    return fail(working.error());
  }
  const bool at_work = working->flag() && (may_pause_ || !flowing_);
  // It may have finished only just now, so the next read gets one more chance.
  if (!at_work && std::exchange(suspected_, true)) {
    return fail(too_slow(
        fmt::format("no row of {} has arrived for {}", name_, duration_text(call.patience()))));
  }
  if (at_work) {
    heard_ = true;
  }
  return {};
}

}  // namespace sinkd::postgres
