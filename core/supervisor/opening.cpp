#include "core/supervisor/opening.hpp"

#include "core/supervisor/definitions.hpp"

namespace sinkd {
namespace {

Result<bool> has_rows_beyond(Source& source, const Progress& progress, Call& call) {
  Batch batch;
  Result<> read;
  if (source.open(progress, Start::present, call)) {
    do {
      batch.clear();
      read = source.read(batch, {.max_rows = 1, .max_bytes = CommitSize::smallest}, call);
    } while (read && batch.rows.empty() && !batch.drained && !call.over());
  }
  source.close();
  return read && !batch.rows.empty();
}

}  // namespace

void Opening::start() {
  if (terms_.reset && terms_.reset->table.empty()) {
    open_destination();
  } else {
    peek();
  }
}

/// Fencing would disturb a rival, so all that can refuse this attempt is tried before that.
void Opening::peek() {
  using Peeked = std::pair<Ledger, Presence>;
  flow_.destination.call(
      "reading the progress",
      [host = terms_.host, job = flow_.plan.name](Destination& it, Call& call) -> Result<Peeked> {
        Result<Progress> progress = it.peek(call);
        if (!progress) {
          return fail(progress.error());
        }
        Ledger ledger(std::move(*progress));
        const Presence owner_is = host.presence_of_owner(ledger, job, call);
        return Peeked(std::move(ledger), owner_is);
      },
      [this](Peeked peeked) {
        flow_.ledger = std::move(peeked.first);
        on_peeked(peeked.second);
      });
}

void Opening::on_peeked(Presence owner_is) {
  if (const auto verdict = judge(owner_is); verdict != Tenure::Verdict::take) {
    yield(verdict, owner_is);
    return;
  }
  // A peek may be behind, so only what it does show counts against the job.
  if (const Result<> admitted = flow_.ledger.admit(flow_.plan, 0); !admitted && !begins_again()) {
    flow_.fail(admitted.error());
    return;
  }
  displaced_run_ = flow_.ledger.owner().value_or(Owner{}).run;
  open_destination();
}

void Opening::yield(Tenure::Verdict verdict, Presence owner_is) {
  Error error = rival_error(flow_.ledger, flow_.plan, terms_.host.self);
  if (belongs_to_another_host(flow_.ledger, flow_.plan, terms_.host.self)) {
    const Result<> sealed = flow_.ledger.verify_seal(flow_.plan);
    error = sealed ? error : sealed.error();  // The other host may be mere garbage.
  } else if (owner_is == Presence::unknown) {
    // A peek that is behind still shows the dead daemon from which this one took over.
    error.recovery = Recovery::retry;
  }
  if (verdict == Tenure::Verdict::yield) {
    flow_.fail(std::move(error));
    return;
  }
  flow_.source.call(
      "looking for undelivered records",
      [progress = flow_.ledger.source()](Source& it, Call& call) {
        return has_rows_beyond(it, progress, call);
      },
      [this, error = std::move(error)](bool work_waits) {
        if (work_waits) {
          flow_.hindsight.tenure.work_waits(flow_.ledger, flow_.loop.now());
        }
        flow_.fail(error);
      });
}

void Opening::open_destination() {
  flow_.destination.call(
      "opening the destination", [](Destination& it, Call& call) { return it.open(call); },
      [this](Progress progress) {
        flow_.ledger = Ledger(std::move(progress));
        flow_.observer.fenced(flow_.ledger);
        if (!terms_.reset && begins_again()) {
          terms_.reset = Reset{.start = flow_.plan.start};
        }
        const bool starts_over = terms_.reset && terms_.reset->table.empty();
        if (const Result<> admitted = starts_over ? Result<>() : admit(); !admitted) {
          flow_.fail(admitted.error());
        } else if (terms_.reset) {
          reset();
        } else if (flow_.plan.shared && flow_.ledger.owner()) {
          // First, so that a keeper which is cut off from the cluster yields, and frees the source.
          commit_claim([this] { open_source(); });
        } else {
          open_source();
        }
      });
}

bool Opening::begins_again() const {
  return flow_.run && flow_.run->id != flow_.ledger.run_id() &&
         (flow_.run->fresh || flow_.ledger.spent(terms_.witnessed));
}

Result<> Opening::admit() {
  const bool new_owner = flow_.ledger.owner().value_or(Owner{}).run != displaced_run_;
  if (new_owner && judge(Presence::unknown) != Tenure::Verdict::take) {
    return fail(rival_error(flow_.ledger, flow_.plan, terms_.host.self));
  }
  const Result<> admitted = flow_.ledger.admit(flow_.plan, terms_.witnessed);
  if (admitted && steps_back_unasked() && flow_.hindsight.tenure.yields()) {
    return fail(outdated_error(flow_.ledger, flow_.plan));
  }
  return admitted ? flow_.ledger.verify_seal(flow_.plan) : admitted;
}

/// As when a member fails in a rolling change. A reload, or a new run, is a user's word.
bool Opening::steps_back_unasked() const {
  return flow_.plan.shared && flow_.ledger.has_left_behind(flow_.plan) &&
         flow_.ledger.owner().value_or(Owner{}).run != terms_.host.self.run &&
         (!flow_.run || flow_.run->id == flow_.ledger.run_id());
}

void Opening::reset() {
  Progress former = flow_.ledger.source();
  if (terms_.reset->table.empty()) {
    flow_.ledger.start_over(terms_.witnessed);
  } else if (const Result<> known = flow_.ledger.forget_table(flow_.plan, terms_.reset->table);
             !known) {
    terms_.reset.reset();
    flow_.observer.reset_refused(known.error());
    open_source();
    return;
  }
  flow_.ledger.note_reset(*terms_.reset, flow_.loop.wall_time());
  mark_reset(std::move(former));
}

/// A mark is committed at once, so that it holds even if another table keeps the source shut.
void Opening::mark_reset(Progress former) {
  flow_.source.call(
      "resetting the source",
      [reset = *terms_.reset, former = std::move(former)](
          Source& it, Call& /*call*/) -> Result<Delta> { return it.mark(reset, former); },
      [this](const Delta& mark) {
        flow_.ledger.record(mark, Ledger::source_prefix);
        if (mark.empty()) {
          open_source();
        } else {
          commit_claim([this] { open_source(); });
        }
      });
}

void Opening::open_source() {
  flow_.source.call(
      "opening the source",
      [progress = flow_.ledger.source(),
       start = terms_.reset ? terms_.reset->start : flow_.plan.start](Source& it, Call& call) {
        return it.open(progress, start, call);
      },
      [this](Source::Opened opened) {
        source_delta_ = std::move(opened.delta);
        flow_.ledger.record(source_delta_, Ledger::source_prefix);
        if (flow_.plan.source.provisional && !flow_.ledger.hydrated()) {
          flow_.postponed = std::exchange(opened.tables, {});
        }
        define(flow_, undefined(flow_, opened.tables), [this, again = opened.again] {
          commit_claim([this, again] { again ? open_source() : acknowledge(); });
        });
      });
}

void Opening::commit_claim(Task then) {
  flow_.ledger.claim(flow_.plan, terms_.host.self);
  if (flow_.run) {
    flow_.ledger.join_run(flow_.run->id);
  }
  flow_.destination.call(
      "committing",
      [delta = flow_.ledger.take_changes()](Destination& it, Call& call) {
        return delta.empty() ? Result<>() : it.commit(delta, call);
      },
      [this, then = std::move(then)]() mutable {
        flow_.hindsight.tenure.taken();
        flow_.observer.claimed(flow_.ledger);
        if (std::exchange(terms_.reset, std::nullopt)) {
          flow_.observer.was_reset(flow_.ledger);
        }
        then();
      });
}

void Opening::acknowledge() {
  flow_.source.call(
      "acknowledging a commit",
      [delta = std::move(source_delta_)](Source& it, Call& call) {
        return delta.empty() ? Result<>() : it.acknowledge(delta, call);
      },
      [this] { flow_.observer.opened(flow_.ledger); });
}

Tenure::Verdict Opening::judge(Presence owner_is) {
  return flow_.hindsight.tenure.judge(flow_.ledger, owner_is, flow_.plan, terms_.host.self,
                                      flow_.loop.now());
}

}  // namespace sinkd
