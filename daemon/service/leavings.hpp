#pragma once

#include "core/supervisor/supervisor.hpp"

namespace sinkd {

/// What is said of a retired job whose source cannot be asked. Nothing if it never committed, has
/// been released, or its source keeps nothing for it.
std::optional<std::string> presumed_leavings(const std::string& name, const Retired& job,
                                             const Intent& intent);

/// Asks the sources of retired jobs what those still cost them, such as the log that a
/// replication slot holds.
class Leavings {
 public:
  /// By the name of the job.
  using Warnings = std::map<std::string, std::string>;

  Leavings(Surroundings& around, const Supervisor& supervisor);

  /// Asks these connections from now on, every few seconds. To be called before jobs are dropped.
  void watch(ConnectionPlans connections);
  /// Asks now. A source that is slow to answer is not waited for: its last answer stands.
  void survey(std::function<void(Warnings)> then);
  /// By the name of the job, as last measured; 0 if it never was.
  [[nodiscard]] std::map<std::string, std::uint64_t> held_wal_bytes() const;

 private:
  /// The job's name, and when it retired.
  using Key = std::pair<std::string, WallTime>;
  struct Answer {
    Residue residue;
    bool outdated = false;  ///< The source has failed to answer since.
  };

  void keep_asking(Duration delay);
  /// `even_if_gone`: also for the jobs of which nothing was left at the last answer.
  void ask(bool even_if_gone);
  void note(const Key& key, const Result<Residue>& residue);
  [[nodiscard]] bool gone(const Key& key) const;
  /// The retired jobs that may have left something.
  [[nodiscard]] std::map<std::string, Retired> suspects() const;
  [[nodiscard]] Warnings warnings() const;

  Surroundings& around_;
  const Supervisor& supervisor_;
  std::unique_ptr<Lane> lane_;
  ConnectionPlans connections_;
  std::map<Key, Answer> answers_;
  /// By name, what each job held before the last reload. It stands in for a first answer.
  std::map<std::string, std::uint64_t> held_before_reload_;
  int unanswered_ = 0;
  Waiters waiters_;
  Timer timer_;
};

}  // namespace sinkd
