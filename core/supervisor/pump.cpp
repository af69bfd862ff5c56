#include "core/supervisor/pump.hpp"

#include "core/supervisor/bad_records.hpp"
#include "core/supervisor/definitions.hpp"

namespace sinkd {
namespace {

Duration probe_interval(const JobPlan& plan) {
  return std::min<Duration>(plan.stall_after / 3, std::chrono::seconds(10));
}

}  // namespace

Pump::Pump(Dataflow& flow)
    : flow_(flow),
      intake_(flow, [this] { advance(); }),
      schedule_(flow.plan.commit_interval),
      maintenance_due_(flow.loop.now() + probe_interval(flow.plan)) {}

void Pump::advance() {
  feed_destination();
  intake_.advance();
}

void Pump::finish(Task done) {
  on_finished_ = std::move(done);
  intake_.stop_reading();
  advance();
}

void Pump::feed_destination() {
  while (flow_.destination.ready() && !recording_ && !blocked_) {
    const Instant now = flow_.loop.now();
    if (staged_.since && commit_due() <= now) {
      record_rejections_and_commit();
    } else if (maintenance_due_ <= now && !on_finished_) {
      maintain();
    } else if (const Batch* batch = intake_.next(); batch == nullptr) {
      rest();
      return;
    } else if (const Tables fresh = undefined(flow_, batch->tables); !fresh.empty()) {
      define_between_commits(fresh);
    } else if (batch->rows.empty()) {
      absorb(intake_.take(), {});
    } else {
      write(intake_.take());
    }
  }
}

void Pump::define_between_commits(const Tables& tables) {
  if (staged_.since) {
    record_rejections_and_commit();
  } else {
    define(flow_, tables, [this] { advance(); });
  }
}

void Pump::write(std::unique_ptr<Buffer> buffer) {
  struct Outcome {
    std::unique_ptr<Buffer> buffer;
    Written written;
  };
  staged_.since = staged_.since.value_or(flow_.loop.now());
  flow_.destination.call(
      "writing",
      [buffer = std::move(buffer)](Destination& it, Call& call) mutable -> Result<Outcome> {
        Result<Written> written = it.write(buffer->batch, call);
        if (!written) {
          return fail(written.error());
        }
        return Outcome{.buffer = std::move(buffer), .written = std::move(*written)};
      },
      [this](Outcome outcome) {
        absorb(std::move(outcome.buffer), outcome.written);
        advance();
      });
}

void Pump::absorb(std::unique_ptr<Buffer> buffer, const Written& written) {
  const Batch& batch = buffer->batch;
  const auto rejections = judge_refusals(flow_, batch, written.refusals);
  if (!rejections) {
    block(rejections.error().blocker, rejections.error().error);
    return;
  }
  staged_.rejections.insert(staged_.rejections.end(), rejections->begin(), rejections->end());
  staged_.rows += batch.rows.size();
  merge_delta(staged_.delta, batch.delta);
  if (const Volume volume{.messages = written.messages, .bytes = written.bytes};
      volume != Volume{}) {
    staged_.volume += volume;
    flow_.observer.staged(volume);
  }
  note_signals(batch);
  intake_.give_back(std::move(buffer));
  if (!staged_.since) {
    settle();
  }
}

void Pump::note_signals(const Batch& batch) {
  const Instant now = flow_.loop.now();
  const bool newly_hydrated = batch.hydrated && !flow_.ledger.hydrated();
  if (newly_hydrated) {
    flow_.ledger.mark_hydrated();
  }
  if (newly_hydrated || !batch.delta.empty()) {
    staged_.since = staged_.since.value_or(now);
  }
  if (batch.reached > reached_ && !batch.obstacle) {
    staged_.reached = reached_ = batch.reached;
  }
  if (const auto& blocker = flow_.hindsight.blocker; blocker && passes(batch, *blocker)) {
    staged_.passes_blocker = true;
  }
  staged_.urgent =
      staged_.urgent || newly_hydrated || staged_.reached > 0 || staged_.passes_blocker;
  drained_ = batch.drained;
  obstacle_ = batch.obstacle;
}

void Pump::block(Blocker blocker, Error error) {
  blocked_ = true;
  blocker.rows_before += staged_.rows;
  const std::optional<Blocker> earlier = std::exchange(flow_.hindsight.blocker, blocker);
  if (blocker.rows_before > 0 && (!earlier || earlier->record_id != blocker.record_id)) {
    flow_.observer.must_rewind();
  } else {
    flow_.fail(std::move(error));
  }
}

void Pump::record_rejections_and_commit() {
  if (staged_.rejections.empty()) {
    commit();
    return;
  }
  recording_ = true;
  flow_.observer.rejecting(std::exchange(staged_.rejections, {}), lifetime_.guard([this] {
    recording_ = false;
    commit();
  }));
}

void Pump::commit() {
  const Instant began = flow_.loop.now();
  if (staged_.rows > 0) {
    schedule_.began(waiting(), began);
  }
  flow_.ledger.record(staged_.delta, Ledger::source_prefix);
  flow_.destination.call(
      "committing",
      [delta = flow_.ledger.take_changes()](Destination& it, Call& call) {
        return it.commit(delta, call);
      },
      [this, began] {
        flow_.hindsight.commit_size.succeeded(
            staged_.volume.bytes, std::chrono::ceil<Duration>(flow_.loop.now() - began));
        flow_.observer.committed(staged_.volume, flow_.ledger.hydrated());
        settle();
        advance();
      });
}

/// All that has been absorbed is durable.
void Pump::settle() {
  const Staged durable = std::exchange(staged_, {});
  if (!durable.delta.empty() || durable.reached > 0) {
    intake_.acknowledge(durable.delta, durable.reached);
  }
  std::optional<Blocker>& blocker = flow_.hindsight.blocker;
  if (durable.passes_blocker || (drained_ && !obstacle_)) {
    blocker.reset();
  } else if (blocker) {
    blocker->rows_before -= std::min(blocker->rows_before, durable.rows);
  }
  if (!flowing_ && !blocker && !obstacle_ && (durable.rows > 0 || drained_)) {
    flowing_ = true;
    flow_.observer.flowing();
  }
}

void Pump::maintain() {
  // With the wait before it, that is `stall_after` since the last answer.
  const Duration patience = flow_.plan.stall_after - probe_interval(flow_.plan);
  flow_.destination.call(
      "probing the destination", patience,
      [](Destination& it, Call& call) { return it.maintain(call); },
      [this] {
        maintenance_due_ = flow_.loop.now() + probe_interval(flow_.plan);
        advance();
      });
}

/// The destination has nothing to do just now.
void Pump::rest() {
  if (intake_.held_up()) {
    intake_.read_on();
  }
  if (on_finished_) {
    if (intake_.finished()) {
      on_finished_();
    }
  } else if (obstacle_ && intake_.finished()) {
    flow_.fail(*obstacle_);
  } else {
    const Instant due = staged_.since ? std::min(commit_due(), maintenance_due_) : maintenance_due_;
    timer_ = flow_.loop.at(due, [this] { advance(); });
  }
}

CommitSchedule::Waiting Pump::waiting() const {
  return {.since = staged_.since.value_or(Instant()),
          .full = staged_.volume.bytes >= flow_.hindsight.commit_size.limit(),
          .source_drained = drained_};
}

Instant Pump::commit_due() const {
  const bool at_once = staged_.urgent || intake_.held_up() || intake_.finished();
  return at_once ? Instant() : schedule_.due(waiting());
}

}  // namespace sinkd
