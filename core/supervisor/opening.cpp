#include "core/supervisor/opening.hpp"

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
  if (flow_.hindsight.tenure.must_peek() && !terms_.reset) {
    peek();
  } else {
    open_destination();
  }
}

void Opening::peek() {
  flow_.destination.call(
      "reading the progress", [](Destination& it, Call& call) { return it.peek(call); },
      [this](Progress progress) {
        Ledger ledger(std::move(progress));
        if (const auto verdict = judge(ledger); verdict == Tenure::Verdict::take) {
          open_destination();
        } else {
          yield(std::move(ledger), verdict);
        }
      });
}

void Opening::yield(Ledger theirs, Tenure::Verdict verdict) {
  Error error = rival_error(theirs, flow_.plan, terms_.self);
  if (verdict == Tenure::Verdict::yield) {
    flow_.fail(std::move(error));
    return;
  }
  flow_.ledger = std::move(theirs);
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
        if (terms_.reset) {
          flow_.ledger.start_over();
        } else if (const Result<> admitted = admit(); !admitted) {
          flow_.fail(admitted.error());
          return;
        }
        open_source();
      });
}

Result<> Opening::admit() {
  if (judge(flow_.ledger) != Tenure::Verdict::take) {
    return fail(rival_error(flow_.ledger, flow_.plan, terms_.self));
  }
  const Result<> admitted = flow_.ledger.admit(flow_.plan, terms_.witnessed);
  return admitted ? flow_.ledger.verify_seal(flow_.plan) : admitted;
}

void Opening::open_source() {
  flow_.source.call(
      "opening the source",
      [progress = flow_.ledger.source(), start = terms_.reset.value_or(flow_.plan.start)](
          Source& it, Call& call) { return it.open(progress, start, call); },
      [this](Source::Opened opened) {
        source_delta_ = std::move(opened.delta);
        flow_.ledger.record(source_delta_, Ledger::source_prefix);
        define(std::move(opened.tables));
      });
}

void Opening::define(Tables tables) {
  flow_.destination.call(
      "preparing the destination",
      [tables = std::move(tables), defined = flow_.ledger.destination()](
          Destination& it, Call& call) mutable -> Result<Delta> {
        Delta learnt;
        for (const TableRef& table : tables) {
          Result<Delta> delta = it.define(*table, defined, call);
          if (!delta) {
            return delta;
          }
          apply_delta(defined, *delta);
          merge_delta(learnt, *delta);
        }
        return learnt;
      },
      [this](const Delta& learnt) {
        flow_.ledger.record(learnt, Ledger::destination_prefix);
        commit_claim();
      });
}

void Opening::commit_claim() {
  flow_.ledger.claim(flow_.plan, terms_.self);
  flow_.destination.call(
      "committing",
      [delta = flow_.ledger.take_changes()](Destination& it, Call& call) {
        return delta.empty() ? Result<>() : it.commit(delta, call);
      },
      [this] {
        flow_.hindsight.tenure.taken();
        acknowledge();
      });
}

void Opening::acknowledge() {
  flow_.source.call(
      "acknowledging a commit",
      [delta = std::move(source_delta_)](Source& it, Call& call) {
        return delta.empty() ? Result<>() : it.acknowledge(delta, call);
      },
      [this] { flow_.observer.opened(flow_.ledger.hydrated()); });
}

Tenure::Verdict Opening::judge(const Ledger& ledger) {
  return flow_.hindsight.tenure.judge(ledger, flow_.plan, terms_.self, flow_.loop.now());
}

}  // namespace sinkd
