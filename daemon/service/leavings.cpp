#include "daemon/service/leavings.hpp"

#include <fmt/core.h>

namespace sinkd {
namespace {

constexpr Duration source_patience = std::chrono::seconds(5);
constexpr Duration user_patience{500};
/// Each look costs a connection.
constexpr Duration look_interval = std::chrono::seconds(5);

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

void Leavings::watch(ConnectionPlans connections) {
  connections_ = std::move(connections);
  held_before_reload_ = held_wal_bytes();
  for (const Runner* job : supervisor_.all<Runner>()) {
    held_before_reload_.try_emplace(job->plan().name, job->vitals().health().held_wal_bytes);
  }
  keep_asking(Duration::zero());
}

void Leavings::survey(std::function<void(Warnings)> then) {
  ask(true);
  waiters_.add([this] { return unanswered_ == 0; }, user_patience,
               [this, then = std::move(then)](bool /*in_time*/) { then(warnings()); });
}

std::map<std::string, std::uint64_t> Leavings::held_wal_bytes() const {
  std::map<std::string, std::uint64_t> held;
  for (const auto& [name, job] : suspects()) {
    const Key key(name, job.since);
    if (gone(key)) {
      continue;
    }
    if (answers_.contains(key)) {
      held[name] = answers_.at(key).residue.held_wal_bytes;
    } else if (const Runner* ended = supervisor_.find<Runner>(name)) {
      held[name] = ended->vitals().health().held_wal_bytes;
    } else {
      held[name] = held_before_reload_.contains(name) ? held_before_reload_.at(name) : 0;
    }
  }
  return held;
}

void Leavings::keep_asking(Duration delay) {
  timer_ = around_.loop.after(delay, [this] {
    ask(false);
    keep_asking(look_interval);
  });
}

void Leavings::ask(bool even_if_gone) {
  if (unanswered_ > 0) {
    return;
  }
  const std::map<std::string, Retired> jobs = suspects();
  std::erase_if(answers_, [&](const auto& answer) {
    const auto& [name, since] = answer.first;
    return !jobs.contains(name) || jobs.at(name).since != since;
  });
  for (const auto& [name, job] : jobs) {
    const Key key(name, job.since);
    const auto connection = connections_.find(job.footprint.source_connection);
    if (connection == connections_.end() || !connection->second.leavings ||
        (gone(key) && !even_if_gone)) {
      continue;
    }
    ++unanswered_;
    around_.loop.offload(
        *lane_,
        [leavings = connection->second.leavings, context = JobContext{.name = name}] {
          Call call(source_patience);
          return leavings(context, call);
        },
        std::bind_front(&Leavings::note, this, key));
  }
}

void Leavings::note(const Key& key, const Result<Residue>& residue) {
  if (residue) {
    answers_[key] = {.residue = *residue};
  } else if (answers_.contains(key)) {
    answers_[key].outdated = true;
  }
  --unanswered_;
  waiters_.check();
}

bool Leavings::gone(const Key& key) const {
  const auto answer = answers_.find(key);
  return answer != answers_.end() && !answer->second.outdated &&
         answer->second.residue.cost.empty();
}

std::map<std::string, Retired> Leavings::suspects() const {
  std::map<std::string, Retired> jobs = supervisor_.retired();
  std::erase_if(jobs, [this](const auto& job) {
    const SharedCluster* cluster = around_.membership.shared_cluster_of(job.first);
    const bool runs_elsewhere =
        !job.second.configured && cluster != nullptr && cluster->other_node_with(job.first);
    return runs_elsewhere || !presumed_leavings(job.first, job.second, around_.membership.intent());
  });
  return jobs;
}

Leavings::Warnings Leavings::warnings() const {
  Warnings warnings;
  for (const auto& [name, job] : suspects()) {
    const auto answer = answers_.find({name, job.since});
    if (answer == answers_.end() || answer->second.outdated) {
      warnings[name] = *presumed_leavings(name, job, around_.membership.intent());
    } else if (const std::string& cost = answer->second.residue.cost; !cost.empty()) {
      warnings[name] = advice(name, job, around_.scrub(cost));
    }
  }
  return warnings;
}

}  // namespace sinkd
