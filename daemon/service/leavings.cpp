#include "daemon/service/leavings.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

constexpr Duration source_patience = std::chrono::seconds(5);
constexpr Duration user_patience{500};

std::string advice(const SinkRecord& sink, std::string_view cost) {
  return fmt::format(
      "'{0}' has been dropped, but {1}. Put it back, or run `sinkd release {0} "
      "--yes`.",
      sink.name, cost);
}

}  // namespace

std::optional<std::string> presumed_leavings(const SinkRecord& sink, const Intent& intent) {
  if (sink.state.status != Status::dropped || sink.source_connection.empty() ||
      intent.witnessed(sink.progress_key) == 0) {
    return std::nullopt;
  }
  return advice(sink, fmt::format("a replication slot may still hold WAL for it on the "
                                  "connection '{}'",
                                  sink.source_connection));
}

Leavings::Leavings(Surroundings& around, const Supervisor& supervisor)
    : around_(around),
      supervisor_(supervisor),
      lane_(around.loop.make_lane("leavings")),
      waiters_(around.loop) {}

void Leavings::survey(const ConnectionPlans& connections, std::function<void(Warnings)> then) {
  if (unanswered_ == 0) {
    ask(connections);
  }
  waiters_.add([this] { return unanswered_ == 0; }, user_patience,
               [this, then = std::move(then)](bool /*in_time*/) { then(warnings()); });
}

void Leavings::ask(const ConnectionPlans& connections) {
  for (const auto& [name, sink] : supervisor_.dropped()) {
    const auto connection = connections.find(sink.source_connection);
    if (connection == connections.end() || !connection->second.leavings ||
        !presumed_leavings(sink, around_.membership.intent())) {
      continue;
    }
    ++unanswered_;
    around_.loop.offload(
        *lane_,
        [leavings = connection->second.leavings, job = JobContext{.name = name}] {
          Call call(source_patience);
          return leavings(job, call);
        },
        [this, number = sink.number](const Result<std::string>& answer) {
          answers_.erase(number);
          if (answer) {
            answers_[number] = around_.scrub(*answer);
          }
          --unanswered_;
          waiters_.check();
        });
  }
}

Leavings::Warnings Leavings::warnings() const {
  Warnings warnings;
  for (const auto& [name, sink] : supervisor_.dropped()) {
    const auto presumed = presumed_leavings(sink, around_.membership.intent());
    const auto answer = answers_.find(sink.number);
    if (presumed && answer == answers_.end()) {
      warnings[name] = *presumed;
    } else if (presumed && !answer->second.empty()) {
      warnings[name] = advice(sink, answer->second);
    }
  }
  return warnings;
}

}  // namespace sinkd
