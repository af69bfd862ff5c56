#pragma once

#include "core/supervisor/sink.hpp"
#include "core/supervisor/stream.hpp"

namespace sinkd {

/// How a configuration's jobs differ from those that there are, by name.
struct Difference {
  std::vector<std::string> created;
  std::vector<std::string> changed;
  std::vector<std::string> dropped;
};

/// Keeps one Sink or Stream for each job in the configuration.
class Supervisor : private Assignee {
 public:
  /// The first `apply` takes up what earlier daemons left.
  Supervisor(Surroundings& around, const Remembered& remembered);

  /// `Kind` is Sink, Stream or Runner. Null if there is no such one.
  template <typename Kind>
  [[nodiscard]] Kind* find(std::string_view name) const {
    const auto found = jobs_.find(name);
    return found == jobs_.end() ? nullptr : dynamic_cast<Kind*>(found->second.get());
  }
  /// By name.
  template <typename Kind>
  [[nodiscard]] std::vector<const Kind*> all() const {
    std::vector<const Kind*> found;
    for (const auto& [name, job] : jobs_) {
      if (const auto* of_kind = dynamic_cast<const Kind*>(job.get())) {
        found.push_back(of_kind);
      }
    }
    return found;
  }
  /// The last sink of this name, if it has been dropped and not put back.
  [[nodiscard]] const SinkRecord* find_dropped(const std::string& name) const;
  /// By name, the last record of each stream, whether or not it is here.
  [[nodiscard]] std::map<std::string, const StreamRecord*> last_runs() const;
  [[nodiscard]] std::map<std::string, Retired> retired() const;

  [[nodiscard]] Difference compare(const std::vector<JobPlan>& plans) const;
  /// Creates, restarts and drops jobs to match. The others are not disturbed.
  void apply(std::vector<JobPlan> plans, std::map<std::string, int> replicas, Task done);
  /// Instead of `apply`: takes up one stream, whatever its cluster, and leaves all else as it is.
  /// A run that has not ended goes on, unless `fresh`.
  const Stream& run_alone(JobPlan plan, bool fresh);

  /// Calls `done` once earlier commands are in force and on disk. A hung job or disk is not
  /// waited for long.
  void settle(Task done);
  /// Pauses every job, which commits what it can within `grace`, and then leaves its clusters.
  void stop(Duration grace, Task done);

 private:
  void assign(const std::string& job, const Assignment& assignment) override;
  void stand_by(const std::string& job) override;
  void mirror(const std::string& job, const Standing& standing) override;
  void strand(const std::string& job, const Error& why) override;
  [[nodiscard]] std::optional<Standing> standing(const std::string& job) const override;

  void create_sink(JobPlan plan);
  Stream& create_stream(JobPlan plan);
  void drop(const std::string& name);
  void tell_absent_sink(SinkRecord& record, const SinkEvent& event);
  void when_settled(Duration timeout, Task done);

  Surroundings& around_;
  std::map<std::string, std::unique_ptr<Runner>, std::less<>> jobs_;
  std::list<std::unique_ptr<Runner>> leaving_;
  // By name, the last record of each that is not in `jobs_`.
  std::map<std::string, SinkRecord> absent_sinks_;
  std::map<std::string, StreamReport> absent_streams_;
  std::uint64_t last_sink_number_ = 0;
  std::uint64_t last_run_number_ = 0;
  Lifetime lifetime_;
};

}  // namespace sinkd
