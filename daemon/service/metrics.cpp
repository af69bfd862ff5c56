#include "daemon/service/metrics.hpp"

#include "daemon/service/metrics_process.hpp"

namespace sinkd {
namespace {

// Where the two kinds of job differ.

Status state_of(const Sink& sink) {
  return sink.record().state.status;
}

Phase state_of(const Stream& stream) {
  return stream.state().phase;
}

std::optional<WallTime> last_commit_of(const Sink& sink) {
  return sink.record().last_commit_at;
}

std::optional<WallTime> last_commit_of(const Stream& stream) {
  return stream.vitals().committed_at();
}

std::uint64_t held_wal_of(const Sink& sink) {
  return sink.vitals().health().held_wal_bytes;
}

/// Between its runs, that counts as unreleased.
std::uint64_t held_wal_of(const Stream& stream) {
  return is_active(stream.state().phase) ? stream.vitals().health().held_wal_bytes : 0;
}

/// The metrics `sinkd_KIND_*{KIND="NAME"}`, of all the jobs of one kind.
template <typename Kind>
class JobMetrics {
 public:
  JobMetrics(MetricsText& text, std::string_view kind, const Supervisor& supervisor)
      : text_(text), kind_(kind), jobs_(supervisor.all<Kind>()) {}

  template <typename Read>
  void add(std::string_view name, std::string_view help, Read read) {
    begin(name, help);
    for (const Kind* job : jobs_) {
      text_.sample(label(*job), read(*job));
    }
  }

  /// `last` ends the enumeration.
  template <typename State>
  void add_states(State last) {
    begin("state", "1 for the state that it is in, and 0 for each other.");
    for (const Kind* job : jobs_) {
      for (int number = 0; number <= std::to_underlying(last); ++number) {
        const auto state = static_cast<State>(number);
        text_.sample(fmt::format(R"({},state="{}")", label(*job), name_of(state)),
                     state == state_of(*job));
      }
    }
  }

  void add_upkeep(std::string_view name, std::string_view help,
                  std::uint64_t Upkeep::Count::* member) {
    begin(name, help);
    for (const Kind* job : jobs_) {
      for (const auto& [step, count] : job->vitals().upkeep().counts()) {
        text_.sample(fmt::format(R"({},step="{}")", label(*job), step), count.*member);
      }
    }
  }

 private:
  void begin(std::string_view name, std::string_view help) {
    text_.begin(fmt::format("sinkd_{}_{}", kind_, name), help);
  }

  [[nodiscard]] std::string label(const Kind& job) const {
    return fmt::format(R"({}="{}")", kind_, job.record().name);
  }

  MetricsText& text_;
  std::string_view kind_;
  std::vector<const Kind*> jobs_;
};

template <typename Kind>
void add_counters(JobMetrics<Kind>& jobs) {
  jobs.add("messages_staged_total", "Messages handed to the destination; a retry adds none.",
           [](const Kind& job) { return job.vitals().totals().staged().messages; });
  jobs.add("messages_committed_total", "Messages that the destination has durably accepted.",
           [](const Kind& job) { return job.vitals().totals().committed().messages; });
  jobs.add("bytes_staged_total", "Bytes handed to the destination; a retry adds none.",
           [](const Kind& job) { return job.vitals().totals().staged().bytes; });
  jobs.add("bytes_committed_total", "Bytes that the destination has durably accepted.",
           [](const Kind& job) { return job.vitals().totals().committed().bytes; });
  jobs.add("errors_total", "Attempts that ended in an error.",
           [](const Kind& job) { return job.vitals().errors(); });
  jobs.add("records_rejected_total", "Records skipped because the destination cannot take them.",
           [](const Kind& job) { return job.vitals().totals().rejected(); });
  jobs.add("lost_bytes_total", "Bytes that left the source before they were delivered.",
           [](const Kind& job) { return job.vitals().lost_bytes(); });
  jobs.add_upkeep("maintenance_runs_total", "Steps of table maintenance that it has completed.",
                  &Upkeep::Count::runs);
  jobs.add_upkeep("maintenance_files_total", "Files that those steps replaced or removed.",
                  &Upkeep::Count::files);
  jobs.add_upkeep("maintenance_failures_total", "Steps of table maintenance that failed.",
                  &Upkeep::Count::failures);
}

template <typename Kind>
void add_gauges(JobMetrics<Kind>& jobs) {
  jobs.add("failing_since_timestamp_seconds",
           "When its present series of errors began, or 0. It holds through retries.",
           [](const Kind& job) { return job.record().state.failing_since; });
  jobs.add("hydrated", "1 once all that existed when it began is committed.",
           [](const Kind& job) { return job.record().hydrated; });
  jobs.add("lag_bytes", "Bytes at the source that are not yet committed.",
           [](const Kind& job) { return job.record().lag_bytes; });
  jobs.add("last_commit_timestamp_seconds", "When it last committed, or 0.",
           [](const Kind& job) { return last_commit_of(job); });
  jobs.add("caught_up_timestamp_seconds",
           "All that the source held at this time is committed; or 0. It moves while idle too.",
           [](const Kind& job) { return job.glance().caught_up_at; });
  jobs.add("commit_interval_seconds", "The longest that a record should wait for its commit.",
           [](const Kind& job) { return job.plan().commit_interval; });
  jobs.add("held_deleted_bytes", "Disk held by deleted log files that it has yet to deliver.",
           [](const Kind& job) { return job.vitals().health().held_deleted_bytes; });
  jobs.add("warnings", "How many warnings `sinkd status` shows for it.",
           [](const Kind& job) { return job.glance().warnings.size(); });
  jobs.add("held_wal_bytes", "WAL that PostgreSQL keeps for its replication slot.",
           [](const Kind& job) { return held_wal_of(job); });
}

void add_sinks(MetricsText& text, const Supervisor& supervisor) {
  JobMetrics<Sink> sinks(text, "sink", supervisor);
  sinks.add_states(Status::dropped);
  add_counters(sinks);
  add_gauges(sinks);
}

void add_streams(MetricsText& text, const Supervisor& supervisor) {
  JobMetrics<Stream> streams(text, "stream", supervisor);
  streams.add_states(Phase::failed);
  add_counters(streams);
  add_gauges(streams);
  streams.add("run_events", "Events that its latest run has committed.",
              [](const Stream& stream) { return events_in(stream.record().tally); });
  streams.add("run_start_timestamp_seconds", "When its latest run started, or 0.",
              [](const Stream& stream) { return stream.record().started_at; });
  streams.add("run_end_timestamp_seconds", "When its latest run ended, or 0.",
              [](const Stream& stream) { return stream.record().ended_at; });
}

void add_clusters(MetricsText& text, const Membership& membership) {
  std::vector<ClusterView> shared = membership.clusters();
  std::erase_if(shared, [](const ClusterView& cluster) { return cluster.shared == nullptr; });
  const auto add = [&](const std::string& name, std::string_view help, auto read) {
    text.begin(name, help);
    for (const ClusterView& cluster : shared) {
      text.sample(fmt::format(R"(cluster="{}")", cluster.name), read(*cluster.shared));
    }
  };
  add("sinkd_cluster_joined",
      "0 while its coordinator is out of reach or refuses this daemon, else 1.",
      [](const SharedCluster& cluster) { return !cluster.trouble(); });
  add("sinkd_cluster_members", "Daemons that share the cluster, as far as this one knows.",
      [](const SharedCluster& cluster) { return cluster.board().members().size(); });
}

void add_daemon(MetricsText& text, const Journal& journal, const Administration& administration) {
  text.begin("sinkd_build_info", "Always 1, with the version as a label.");
  text.sample(R"(version=")" SINKD_VERSION R"(")", true);
  text.single("sinkd_config_last_reload_successful", "0 if the last reload was refused, else 1.",
              administration.reloads().last_succeeded);
  text.single("sinkd_config_last_reload_success_timestamp_seconds",
              "When the configuration in force was loaded.",
              administration.reloads().last_success_at);
  text.single("sinkd_state_database_writable", "0 while writing sinkd.db fails or hangs, else 1.",
              !journal.trouble());
  text.begin("sinkd_unreleased_wal_bytes",
             "WAL that PostgreSQL keeps for a dropped sink or an ended stream.");
  for (const auto& [name, bytes] : administration.leavings().held_wal_bytes()) {
    text.sample(fmt::format(R"(name="{}")", name), bytes);
  }
}

}  // namespace

http::Document scrape(const Surroundings& around, const Supervisor& supervisor,
                      const Administration& administration) {
  MetricsText text;
  add_sinks(text, supervisor);
  add_streams(text, supervisor);
  add_clusters(text, around.membership);
  add_daemon(text, around.journal, administration);
  add_process_metrics(text);
  return {.type = MetricsText::content_type, .text = text.take()};
}

}  // namespace sinkd
