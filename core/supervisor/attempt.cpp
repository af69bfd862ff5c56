#include "core/supervisor/attempt.hpp"

namespace sinkd {
namespace {

/// A late `open` would fence the next attempt, so that one waits; but not for ever.
constexpr Duration abandon_after = std::chrono::seconds(5);

}  // namespace

Attempt::Attempt(Loop& loop, std::shared_ptr<Job> job, Hosted<Source>& source,
                 DataflowObserver& observer, Opening::Terms terms)
    : job_(std::move(job)),
      source_(source),
      destination_(loop, "out " + job_->plan.name),
      flow_{.loop = loop,
            .plan = job_->plan,
            .context = job_->context,
            .hindsight = job_->hindsight,
            .run = job_->run,
            .observer = observer,
            .source = {loop, source, job_->plan.source.system, job_->plan.stall_after,
                       std::bind_front(&Attempt::fail, this)},
            .destination = {loop, destination_, job_->plan.destination.system,
                            job_->plan.stall_after, std::bind_front(&Attempt::fail, this)},
            .fail = std::bind_front(&Attempt::fail, this)},
      opening_(flow_, std::move(terms)) {
  destination_.run([make = job_->plan.destination.make, context = job_->context](auto& slot) {
    slot = make(context);
  });
  opening_.start();
}

void Attempt::pump(Probe probe) {
  Pump& pump = pump_.emplace(flow_);
  pump.probe(probe);
  pump.advance();
}

void Attempt::probe(Probe probe) {
  if (pump_) {
    pump_->probe(probe);
  }
}

void Attempt::end(Duration grace) {
  if (!pump_ || grace == Duration::zero()) {
    tear_down();
  } else if (!ending_) {
    ending_ = true;
    deadline_ = flow_.loop.after(grace, [this] { tear_down(); });
    pump_->finish([this] { tear_down(); });
  }
}

void Attempt::fail(Error error) {
  if (pump_ && error.recovery == Recovery::retry) {
    flow_.hindsight.commit_size.failed(pump_->uncommitted_bytes());
  }
  const bool was_ending = ending_;
  tear_down();
  if (!was_ending) {
    flow_.observer.failed(std::move(error));
  }
}

void Attempt::tear_down() {
  if (std::exchange(torn_down_, true)) {
    return;
  }
  ending_ = true;
  flow_.source.hang_up();
  flow_.destination.hang_up();
  source_.run([](auto& source) { source->close(); });
  const auto report = [this] { flow_.observer.ended(); };
  deadline_ = flow_.loop.after(abandon_after, report);
  destination_.run([](auto& destination) { destination.reset(); }, lifetime_.guard(report));
}

}  // namespace sinkd
