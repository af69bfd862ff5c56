#include "core/supervisor/supervisor.hpp"

#include <algorithm>

namespace sinkd {
namespace {

/// For an attempt to let go of its connectors, after its grace.
constexpr Duration closing_time{250};

bool same_kind(const JobPlan& one, const JobPlan& other) {
  return one.stream.has_value() == other.stream.has_value();
}

}  // namespace

Supervisor::Supervisor(Surroundings& around, const Remembered& remembered) : around_(around) {
  // What became of a shared cluster's jobs is for that cluster to say.
  for (SinkRecord record : remembered.sinks) {
    last_sink_number_ = std::max(last_sink_number_, record.number);
    record.staged = record.committed = {};
    if (record.state.placed() && !around.membership.shares(record.cluster)) {
      tell_absent_sink(record, event::Unplaced{Pause::daemon_died});
    }
    absent_sinks_[record.name] = std::move(record);
  }
  for (const StreamRecord& record : remembered.streams) {
    last_run_number_ = std::max(last_run_number_, record.number);
    StreamReport& report = absent_streams_.try_emplace(record.name, around, record).first->second;
    if (!around.membership.shares(record.cluster)) {
      report.halt_at_once({.phase = Phase::paused, .by = Agent::crash});
    }
  }
  around_.membership.serve(*this);
}

const SinkRecord* Supervisor::find_dropped(const std::string& name) const {
  const auto found = absent_sinks_.find(name);
  return found == absent_sinks_.end() || jobs_.contains(name) ? nullptr : &found->second;
}

std::map<std::string, const StreamRecord*> Supervisor::last_runs() const {
  std::map<std::string, const StreamRecord*> runs;
  for (const auto& [name, report] : absent_streams_) {
    runs[name] = &report.record();
  }
  for (const Stream* stream : all<Stream>()) {
    runs[stream->record().name] = &stream->record();
  }
  return runs;
}

std::map<std::string, Retired> Supervisor::retired() const {
  Remembered jobs;
  for (const auto& [name, sink] : absent_sinks_) {
    jobs.sinks.push_back(sink);
  }
  for (const Sink* sink : all<Sink>()) {
    jobs.sinks.push_back(sink->record());
  }
  for (const auto& [name, run] : last_runs()) {
    jobs.streams.push_back(*run);
  }
  return retired_among(jobs);
}

Difference Supervisor::compare(const std::vector<JobPlan>& plans) const {
  Difference difference;
  std::set<std::string_view> kept;
  for (const JobPlan& plan : plans) {
    const auto* job = find<Runner>(plan.name);
    if (job == nullptr || !same_kind(job->plan(), plan)) {
      difference.created.push_back(plan.name);
      continue;
    }
    kept.insert(plan.name);
    if (job->plan().digest != plan.digest) {
      difference.changed.push_back(plan.name);
    }
  }
  for (const auto& [name, job] : jobs_) {
    if (!kept.contains(name)) {
      difference.dropped.push_back(name);
    }
  }
  return difference;
}

void Supervisor::apply(std::vector<JobPlan> plans, std::map<std::string, int> replicas, Task done) {
  for (const std::string& name : compare(plans).dropped) {
    drop(name);
  }
  Layout layout{.replicas = std::move(replicas)};
  for (JobPlan& plan : plans) {
    layout.jobs[plan.cluster][plan.name] = {.fingerprint = plan.fingerprint,
                                            .is_stream = plan.stream.has_value()};
    auto* job = find<Runner>(plan.name);
    if (job == nullptr && plan.stream) {
      create_stream(std::move(plan));
    } else if (job == nullptr) {
      create_sink(std::move(plan));
    } else if (job->plan().digest != plan.digest) {
      job->replan(std::move(plan));
    }
  }
  // Some may have left the configuration while no daemon was running.
  for (auto& [name, record] : absent_sinks_) {
    tell_absent_sink(record, event::Dropped{});
  }
  for (auto& [name, report] : absent_streams_) {
    report.leave_configuration();
  }
  around_.membership.arrange(std::move(layout),
                             [this, done = std::move(done)]() mutable { settle(std::move(done)); });
}

const Stream& Supervisor::run_alone(JobPlan plan, bool fresh) {
  if (plan.stream) {
    plan.stream->autostart = false;
  }
  Stream& stream = create_stream(std::move(plan));
  // Its state allows each of these commands, so none is refused.
  if (fresh && is_active(stream.state().phase)) {
    std::ignore = stream.stop(Agent::user);
  }
  stream.assign({.replica = replica_name(around_.host.node, 1)});
  if (stream.state().phase == Phase::paused) {
    std::ignore = stream.resume();
  } else if (stream.state().phase != Phase::running) {
    std::ignore = stream.start(fresh);
  }
  return stream;
}

void Supervisor::settle(Task done) {
  when_settled(Sink::command_grace + closing_time, std::move(done));
}

void Supervisor::stop(Duration grace, Task done) {
  around_.membership.close();
  for (const auto& [name, job] : jobs_) {
    if (const Health& health = job->vitals().health();
        health.held_deleted_bytes > 0 && health.lag_bytes > 0) {
      around_.host.log_for(name)(
          LogLevel::warning,
          "it lets go of " + size_text(health.held_deleted_bytes) +
              " of deleted logs; what is not delivered by now, and in no rotated copy, is lost");
    }
    job->stop_with_daemon(grace);
    job->when(
        std::bind_front(&Runner::settled, job.get()), grace + closing_time,
        lifetime_.guard([this, name](bool /*in_time*/) { around_.membership.hand_over(name); }));
  }
  when_settled(grace + closing_time, [this, done = std::move(done)]() mutable {
    around_.membership.leave(std::move(done));
  });
}

void Supervisor::assign(const std::string& job, const Assignment& assignment) {
  jobs_.at(job)->assign(assignment);
}

void Supervisor::stand_by(const std::string& job) {
  jobs_.at(job)->stand_by();
}

void Supervisor::mirror(const std::string& job, const Standing& standing) {
  jobs_.at(job)->mirror(standing);
}

void Supervisor::strand(const std::string& job, const Error& why) {
  jobs_.at(job)->strand(why);
}

std::optional<Standing> Supervisor::standing(const std::string& job) const {
  if (const auto* runner = find<Runner>(job)) {
    return runner->standing();
  }
  if (const auto stream = absent_streams_.find(job); stream != absent_streams_.end()) {
    return Standing{.record = stream->second.record()};
  }
  const SinkRecord* sink = find_dropped(job);
  return sink != nullptr ? std::optional(Standing{.record = *sink}) : std::nullopt;
}

void Supervisor::create_sink(JobPlan plan) {
  const std::string name = plan.name;
  const auto earlier = absent_sinks_.extract(name);
  const bool carries_on = earlier && earlier.mapped().state.status != Status::dropped;
  SinkRecord record = carries_on ? earlier.mapped()
                                 : SinkRecord{.number = ++last_sink_number_,
                                              .name = name,
                                              .state = {.since = around_.loop.wall_time()}};
  jobs_[name] = std::make_unique<Sink>(around_, std::move(record), std::move(plan));
}

Stream& Supervisor::create_stream(JobPlan plan) {
  const std::string name = plan.name;
  const auto earlier = absent_streams_.extract(name);
  jobs_[name] = std::make_unique<Stream>(
      around_, earlier ? std::optional(earlier.mapped().record()) : std::nullopt, std::move(plan),
      [this] { return ++last_run_number_; });
  return *find<Stream>(name);
}

void Supervisor::drop(const std::string& name) {
  const auto leaving = leaving_.insert(leaving_.end(), std::move(jobs_.extract(name).mapped()));
  Runner& job = **leaving;
  job.call_off_reset();
  job.drop();
  if (const auto* sink = dynamic_cast<const Sink*>(&job)) {
    absent_sinks_[name] = sink->record();
  } else {
    absent_streams_.try_emplace(name, around_, dynamic_cast<const Stream&>(job).record());
  }
  job.when([&job] { return job.settled(); }, std::chrono::minutes(1),
           lifetime_.guard([this, leaving](bool /*in_time*/) { leaving_.erase(leaving); }));
}

void Supervisor::tell_absent_sink(SinkRecord& record, const SinkEvent& event) {
  if (const auto taken = step(record.state, event, around_.loop.wall_time())) {
    SinkReport report(around_, record);
    report.transition(*taken, std::nullopt);
    record = report.record();
  }
}

void Supervisor::when_settled(Duration timeout, Task done) {
  std::vector<Runner*> jobs;
  jobs.reserve(jobs_.size() + leaving_.size());
  for (const auto& [name, job] : jobs_) {
    jobs.push_back(job.get());
  }
  for (const auto& job : leaving_) {
    jobs.push_back(job.get());
  }
  std::erase_if(jobs, std::mem_fn(&Runner::backing_off));
  if (jobs.empty()) {
    around_.journal.flush(std::move(done));
    return;
  }
  const auto left = std::make_shared<std::size_t>(jobs.size());
  const auto shared_done = std::make_shared<Task>(std::move(done));
  for (Runner* job : jobs) {
    job->when([job] { return job->settled(); }, timeout,
              lifetime_.guard([this, left, shared_done](bool /*in_time*/) {
                if (--*left == 0) {
                  around_.journal.flush(std::move(*shared_done));
                }
              }));
  }
}

}  // namespace sinkd
