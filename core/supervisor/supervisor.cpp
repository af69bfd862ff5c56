#include "core/supervisor/supervisor.hpp"

#include <algorithm>

namespace sinkd {
namespace {

/// For an attempt to let go of its connectors, after its grace.
constexpr Duration closing_time{250};

}  // namespace

Supervisor::Supervisor(Surroundings& around, std::vector<SinkRecord> remembered) : around_(around) {
  for (SinkRecord& record : remembered) {
    last_number_ = std::max(last_number_, record.number);
    record.staged = record.committed = {};
    absent_[record.name] = std::move(record);
  }
  around_.membership.listen([this](const std::string& job, const Assignment& assignment) {
    if (Sink* sink = find(job)) {
      sink->assign(assignment);
    }
  });
}

Sink* Supervisor::find(std::string_view name) const {
  const auto found = sinks_.find(name);
  return found == sinks_.end() ? nullptr : found->second.get();
}

const SinkRecord* Supervisor::find_dropped(const std::string& name) const {
  const auto found = absent_.find(name);
  return found == absent_.end() ? nullptr : &found->second;
}

Difference Supervisor::compare(const std::vector<JobPlan>& plans) const {
  Difference difference;
  std::set<std::string_view> kept;
  for (const JobPlan& plan : plans) {
    kept.insert(plan.name);
    if (const Sink* sink = find(plan.name); sink == nullptr) {
      difference.created.push_back(plan.name);
    } else if (sink->plan().digest != plan.digest) {
      difference.changed.push_back(plan.name);
    }
  }
  for (const auto& [name, sink] : sinks_) {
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
    layout.clusters[plan.name] = plan.cluster;
    if (Sink* sink = find(plan.name); sink == nullptr) {
      create(std::move(plan));
    } else if (sink->plan().digest != plan.digest) {
      sink->replan(std::move(plan));
    }
  }
  drop_absent();
  around_.membership.arrange(std::move(layout),
                             [this, done = std::move(done)]() mutable { settle(std::move(done)); });
}

void Supervisor::settle(Task done) {
  when_settled(Sink::command_grace + closing_time, std::move(done));
}

void Supervisor::stop(Duration grace, Task done) {
  around_.membership.listen([](const std::string&, const Assignment&) {});
  for (const auto& [name, sink] : sinks_) {
    sink->stop_with_daemon(grace);
  }
  when_settled(grace + closing_time, std::move(done));
}

void Supervisor::create(JobPlan plan) {
  const std::string name = plan.name;
  const auto earlier = absent_.extract(name);
  const bool carries_on = earlier && earlier.mapped().state.status != Status::dropped;
  SinkRecord record = carries_on ? earlier.mapped()
                                 : SinkRecord{.number = ++last_number_,
                                              .name = name,
                                              .state = {.since = around_.loop.wall_time()}};
  sinks_[name] = std::make_unique<Sink>(around_, std::move(record), std::move(plan));
}

void Supervisor::drop(const std::string& name) {
  const auto leaving = leaving_.insert(leaving_.end(), std::move(sinks_.extract(name).mapped()));
  Sink& sink = **leaving;
  sink.drop();
  absent_[name] = sink.record();
  sink.when([&sink] { return sink.settled(); }, std::chrono::minutes(1),
            lifetime_.guard([this, leaving](bool /*in_time*/) { leaving_.erase(leaving); }));
}

/// Those that left the configuration while no daemon was running.
void Supervisor::drop_absent() {
  for (auto& [name, record] : absent_) {
    SinkReport report(around_, record);
    for (const SinkEvent& event :
         {SinkEvent(event::Unplaced{Pause::daemon_died}), SinkEvent(event::Dropped{})}) {
      if (const auto taken = step(report.record().state, event, around_.loop.wall_time())) {
        report.transition(*taken, std::nullopt);
      }
    }
    record = report.record();
  }
}

void Supervisor::when_settled(Duration timeout, Task done) {
  std::vector<Sink*> sinks;
  for (const auto& [name, sink] : sinks_) {
    sinks.push_back(sink.get());
  }
  for (const auto& sink : leaving_) {
    sinks.push_back(sink.get());
  }
  // A sink that is closing after an error has nothing left to commit.
  std::erase_if(sinks,
                [](const Sink* sink) { return sink->record().state.status == Status::stalled; });
  if (sinks.empty()) {
    around_.journal.flush(std::move(done));
    return;
  }
  const auto left = std::make_shared<std::size_t>(sinks.size());
  const auto shared_done = std::make_shared<Task>(std::move(done));
  for (Sink* sink : sinks) {
    sink->when([sink] { return sink->settled(); }, timeout,
               lifetime_.guard([this, left, shared_done](bool /*in_time*/) {
                 if (--*left == 0) {
                   around_.journal.flush(std::move(*shared_done));
                 }
               }));
  }
}

}  // namespace sinkd
