#include "daemon/service/leavings.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

constexpr Duration source_patience = std::chrono::seconds(5);
constexpr Duration user_patience{500};

std::string advice(const std::string& name, const Retired& job, std::string_view cost) {
  return fmt::format("'{0}' {2}, but {1}. {3}, or run `sinkd release {0} --yes`.", name, cost,
                     job.configured ? "is not running" : "has been dropped",
                     job.configured ? "Start it" : "Put it back");
}

}  // namespace

std::optional<std::string> presumed_leavings(const std::string& name, const Retired& job,
                                             const Intent& intent) {
  const Footprint& footprint = job.footprint;
  if (footprint.source_connection.empty() || intent.witnessed(footprint.progress_key) == 0) {
    return std::nullopt;
  }
  return advice(name, job,
                fmt::format("a replication slot may still hold WAL for it on the connection '{}'",
                            footprint.source_connection));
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
  for (const auto& [name, job] : supervisor_.retired()) {
    const auto connection = connections.find(job.footprint.source_connection);
    if (connection == connections.end() || !connection->second.leavings ||
        !presumed_leavings(name, job, around_.membership.intent())) {
      continue;
    }
    ++unanswered_;
    around_.loop.offload(
        *lane_,
        [leavings = connection->second.leavings, context = JobContext{.name = name}] {
          Call call(source_patience);
          return leavings(context, call);
        },
        [this, key = std::pair(name, job.since)](const Result<Residue>& answer) {
          answers_.erase(key);
          if (answer) {
            answers_[key] = around_.scrub(answer->cost);
          }
          --unanswered_;
          waiters_.check();
        });
  }
}

Leavings::Warnings Leavings::warnings() const {
  Warnings warnings;
  for (const auto& [name, job] : supervisor_.retired()) {
    const auto presumed = presumed_leavings(name, job, around_.membership.intent());
    const auto answer = answers_.find({name, job.since});
    if (presumed && answer == answers_.end()) {
      warnings[name] = *presumed;
    } else if (presumed && !answer->second.empty()) {
      warnings[name] = advice(name, job, answer->second);
    }
  }
  return warnings;
}

}  // namespace sinkd
