#include "core/supervisor/pump.hpp"

#include "core/supervisor/bad_records.hpp"
#include "core/supervisor/definitions.hpp"

namespace sinkd {
namespace {

Duration probe_interval(const JobPlan& plan) {
  return std::min<Duration>(plan.stall_after / 3, std::chrono::seconds(10));
}

/// The destination knows only the bytes of a whole batch, so its tables share them by their rows.
void count_rows(const Batch& batch, std::uint64_t bytes, Tally& tally) {
  std::vector<std::uint64_t> rows(batch.tables.size());
  for (const Row& row : batch.rows) {
    ++rows[row.table];
  }
  for (std::size_t table = 0; table < rows.size(); ++table) {
    if (rows[table] > 0) {
      tally[batch.tables[table]->full_name()] +=
          {.messages = rows[table], .bytes = bytes * rows[table] / batch.rows.size()};
    }
  }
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
  if (completing_) {
    on_finished_();  // An index may take hours, and no row waits.
  } else {
    advance();
  }
}

void Pump::feed_destination() {
  while (flow_.destination.ready() && !engaged_ && !blocked_) {
    const Instant now = flow_.loop.now();
    if (staged_.since && commit_due() <= now) {
      record_rejections_and_commit();
    } else if (maintenance_due_ <= now && !on_finished_) {
      maintain();
    } else if (const Batch* batch = intake_.next(); batch == nullptr) {
      rest();
      return;
    } else if (const Tables fresh = to_define(*batch); !fresh.empty()) {
      define_between_commits(fresh);
    } else if (batch->rows.empty()) {
      absorb(intake_.take(), {});
    } else {
      write(intake_.take());
    }
  }
}

Tables Pump::to_define(const Batch& batch) const {
  if (flow_.postponed.empty()) {
    return undefined(flow_, batch.tables);
  }
  return batch.rows.empty() && !batch.hydrated ? Tables() : flow_.postponed;
}

void Pump::define_between_commits(const Tables& tables) {
  if (staged_.since) {
    record_rejections_and_commit();
    return;
  }
  engaged_ = true;
  intake_.wake();
  define(flow_, tables, [this] {
    const auto go_on = [this] {
      engaged_ = false;
      advance();
    };
    if (std::exchange(flow_.postponed, {}).empty()) {
      commit_changes(go_on);
    } else {
      go_on();
    }
  });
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
  if (written.outdated) {
    blocked_ = true;
    flow_.observer.must_rewind();
    return;
  }
  const auto rejections = judge_refusals(flow_, batch, written.refusals);
  if (!rejections) {
    block(rejections.error().blocker, rejections.error().error);
    return;
  }
  staged_.rejections.insert(staged_.rejections.end(), rejections->begin(), rejections->end());
  staged_.rows += batch.rows.size();
  staged_.full = staged_.full || written.full;
  if (flow_.run) {
    count_rows(batch, written.bytes, staged_.tally);
  }
  merge_delta(staged_.delta, batch.delta);
  if (const Volume volume{.messages = written.messages, .bytes = written.bytes};
      volume != Volume{}) {
    staged_.volume += volume;
    flow_.observer.staged(volume);
  }
  note_signals(batch);
  if (batch.drained && !batch.obstacle) {
    staged_.drained_at = buffer->asked_at;
  }
  intake_.give_back(std::move(buffer));
  if (!staged_.since) {
    complete_and_settle();
  } else if (staged_.rows == 0) {
    tell_caught_up(staged_);  // Only a position waits.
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
  staged_.provisional = batch.provisional || (staged_.provisional && batch.obstacle);
  drained_ = batch.drained;
  obstacle_ = batch.obstacle;
}

void Pump::block(Blocker blocker, Error error) {
  blocked_ = true;
  blocker.rows_before += staged_.rows;
  const std::optional<Blocker> earlier = std::exchange(flow_.hindsight.blocker, blocker);
  const bool is_new = !earlier || earlier->record_id != blocker.record_id;
  if (is_new && blocker.rows_before > 0 && !flow_.plan.source.provisional) {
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
  engaged_ = true;
  flow_.observer.rejecting(std::exchange(staged_.rejections, {}), lifetime_.guard([this] {
    engaged_ = false;
    commit();
  }));
}

void Pump::commit() {
  const Instant began = flow_.loop.now();
  if (staged_.rows > 0) {
    schedule_.began(waiting(), began);
  }
  flow_.ledger.record(staged_.delta, Ledger::source_prefix);
  flow_.ledger.count(staged_.tally);
  if (staged_.provisional) {
    flow_.ledger.mark_spent();
  }
  Delta changes = flow_.ledger.take_changes();
  flow_.observer.committing(flow_.ledger);
  flow_.destination.call(
      "committing",
      [delta = std::move(changes)](Destination& it, Call& call) { return it.commit(delta, call); },
      [this, began] {
        flow_.hindsight.commit_size.succeeded(
            staged_.volume.bytes, std::chrono::ceil<Duration>(flow_.loop.now() - began));
        if (flow_.plan.destination.tidies_after_commits && staged_.rows > 0) {
          maintenance_due_ = began;
        }
        flow_.observer.committed(std::exchange(staged_.volume, {}), staged_.tally);
        complete_and_settle();
        advance();
      });
}

/// With no rows staged.
void Pump::commit_changes(Task then) {
  if (!flow_.ledger.changed()) {
    then();
    return;
  }
  flow_.destination.call(
      "committing",
      [delta = flow_.ledger.take_changes()](Destination& it, Call& call) {
        return it.commit(delta, call);
      },
      std::move(then));
}

void Pump::complete_tables(Stage stage, Task then) {
  engaged_ = completing_ = true;
  completed_tables_ = flow_.defined.size();
  intake_.wake();
  complete(flow_, stage, [this, then = std::move(then)]() mutable {
    completing_ = false;
    then();
  });
}

/// Whoever waits for the copy to end is told only once it has its indexes.
void Pump::complete_and_settle() {
  if (!completion_due()) {
    settle();
    return;
  }
  complete_tables(Stage::copied, [this] {
    commit_changes([this] {
      engaged_ = false;
      settle();
      advance();
    });
  });
}

void Pump::arrive(Arrival arrival) {
  if (std::exchange(arrived_, true)) {
    return;
  }
  if (arrival == Arrival::event_limit) {
    flow_.observer.arrived(arrival);
    return;
  }
  complete_tables(Stage::finished, [this] {
    if (flow_.run.value_or(RunTerms{}).mode == Mode::load) {
      flow_.ledger.mark_spent();
    }
    commit_changes([this] {
      engaged_ = false;
      flow_.observer.arrived(Arrival::finished);
      advance();
    });
  });
}

/// All that has been absorbed is durable.
void Pump::settle() {
  const Staged durable = std::exchange(staged_, {});
  if (flow_.ledger.hydrated()) {
    flow_.observer.hydrated();
  }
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
  tell_caught_up(durable);
}

void Pump::tell_caught_up(const Staged& staged) {
  if (flowing_ && staged.drained_at) {
    flow_.observer.caught_up(*staged.drained_at);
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
  } else if (const auto arrival = intake_.arrival(); arrival && intake_.finished()) {
    arrive(*arrival);
  } else if (obstacle_ && intake_.finished()) {
    flow_.fail(*obstacle_);
  } else {
    const Instant due = staged_.since ? std::min(commit_due(), maintenance_due_) : maintenance_due_;
    timer_ = flow_.loop.at(due, [this] { advance(); });
  }
}

/// A table that comes later has been copied once the source is drained.
bool Pump::completion_due() const {
  return flow_.ledger.hydrated() && !on_finished_ && completed_tables_ < flow_.defined.size() &&
         (completed_tables_ == 0 || drained_);
}

CommitSchedule::Waiting Pump::waiting() const {
  return {.since = staged_.since.value_or(Instant()),
          .full = staged_.full || staged_.volume.bytes >= flow_.hindsight.commit_size.limit(),
          .source_drained = drained_};
}

Instant Pump::commit_due() const {
  if (staged_.provisional && !(intake_.finished() && intake_.arrival())) {
    return Instant::max();
  }
  const bool pressing = staged_.urgent || intake_.held_up() || intake_.finished();
  return pressing ? Instant() : schedule_.due(waiting());
}

}  // namespace sinkd
