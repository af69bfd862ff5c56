#pragma once

#include "core/supervisor/sink.hpp"

namespace sinkd {

/// How a configuration's sinks differ from those that there are, by name.
struct Difference {
  std::vector<std::string> created;
  std::vector<std::string> changed;
  std::vector<std::string> dropped;
};

/// Keeps one Sink for each in the configuration.
class Supervisor {
 public:
  using Sinks = std::map<std::string, std::unique_ptr<Sink>, std::less<>>;

  /// `remembered` is what earlier daemons left, oldest first. The first `apply` takes it up.
  Supervisor(Surroundings& around, std::vector<SinkRecord> remembered);

  [[nodiscard]] const Sinks& sinks() const { return sinks_; }
  [[nodiscard]] Sink* find(std::string_view name) const;
  /// The last sink of this name, if it has been dropped and not put back.
  [[nodiscard]] const SinkRecord* find_dropped(const std::string& name) const;
  [[nodiscard]] const std::map<std::string, SinkRecord>& dropped() const { return absent_; }

  [[nodiscard]] Difference compare(const std::vector<JobPlan>& plans) const;
  /// Creates, restarts and drops sinks to match. The others are not disturbed.
  void apply(std::vector<JobPlan> plans, std::map<std::string, int> replicas, Task done);

  /// Calls `done` once earlier commands are in force and on disk. A hung sink or disk is not
  /// waited for long.
  void settle(Task done);
  /// Pauses every sink, which commits what it can within `grace`.
  void stop(Duration grace, Task done);

 private:
  void create(JobPlan plan);
  void drop(const std::string& name);
  void drop_absent();
  void when_settled(Duration timeout, Task done);

  Surroundings& around_;
  Sinks sinks_;
  std::list<std::unique_ptr<Sink>> leaving_;
  /// By name, the last record of each sink that is not in `sinks_`.
  std::map<std::string, SinkRecord> absent_;
  std::uint64_t last_number_ = 0;
  Lifetime lifetime_;
};

}  // namespace sinkd
