#include "core/supervisor/intake.hpp"

namespace sinkd {
namespace {

/// One is read while the other is written.
constexpr int batches_in_flight = 2;
constexpr std::size_t small_batch_bytes = CommitSize::smallest;
constexpr std::size_t large_batch_bytes = 512 << 10;
/// A database idles between two writes, which slows a stream that fills it.
constexpr std::size_t bulk_batch_bytes = 2 << 20;
constexpr Duration longest_wait = std::chrono::seconds(1);

}  // namespace

Intake::Intake(Dataflow& flow, std::function<void()> on_change)
    : flow_(flow), on_change_(std::move(on_change)), unobstructed_at_(flow.loop.now()) {
  if (const auto& blocker = flow.hindsight.blocker; blocker && blocker->rows_before > 0) {
    quota_ = blocker->rows_before;
  }
  if (flow.run && flow.run->max_events > 0) {
    events_left_ =
        flow.run->max_events - std::min(flow.run->max_events, events_in(flow.ledger.tally()));
  }
  look_for_arrival(flow.ledger.hydrated(), 0);
}

void Intake::advance() {
  if (!flow_.source.ready()) {
    return;
  }
  if (owed_) {
    send_acknowledgement();
  } else if (!stopped_ && quota_ != 0 && in_use_ < batches_in_flight) {
    read();
  }
}

std::unique_ptr<Buffer> Intake::take() {
  std::unique_ptr<Buffer> buffer = std::move(ready_.front());
  ready_.pop_front();
  return buffer;
}

void Intake::give_back(std::unique_ptr<Buffer> buffer) {
  --in_use_;
  if (!drained_) {
    buffer->batch.clear();
    spare_.push_back(std::move(buffer));
  }
}

void Intake::acknowledge(const Delta& delta, std::uint64_t reached) {
  Acknowledgement& owed = owed_ ? *owed_ : owed_.emplace(Acknowledgement{});
  merge_delta(owed.delta, delta);
  owed.reached = std::max(owed.reached, reached);
  wake();
}

void Intake::probe(Probe probe) {
  probe_ = probe;
  wake();
}

void Intake::wake() {
  if (reading_ && drained_) {
    flow_.source.interrupt();
  }
}

void Intake::stop_reading() {
  stopped_ = true;
  if (reading_) {
    flow_.source.interrupt();
  }
}

bool Intake::finished() const {
  return stopped_ && ready_.empty() && !owed_ && !flow_.source.busy();
}

void Intake::read() {
  auto buffer = std::make_unique<Buffer>();
  if (!spare_.empty()) {
    buffer = std::move(spare_.back());
    spare_.pop_back();
  }
  const bool in_bulk = flow_.plan.stream && flow_.plan.destination.builds_tables;
  for (const std::size_t bytes :
       {in_bulk ? bulk_batch_bytes : large_batch_bytes, large_batch_bytes}) {
    if (!drained_ && !buffer->lease) {
      buffer->lease = flow_.context.memory.try_lease(bytes);
      buffer->leased_bytes = bytes;
    }
  }
  const Want want{.max_rows = std::min(quota_.value_or(events_left_), events_left_),
                  .max_bytes = std::min(buffer->lease ? buffer->leased_bytes : small_batch_bytes,
                                        flow_.hindsight.commit_size.limit()),
                  .wait = drained_ && !quota_ ? std::min(longest_wait, flow_.plan.stall_after / 4)
                                              : Duration::zero(),
                  .probe = probe_.number};
  buffer->asked_at = flow_.loop.wall_time();
  ++in_use_;
  reading_ = true;
  flow_.source.call(
      "reading",
      [buffer = std::move(buffer), want](Source& source,
                                         Call& call) mutable -> Result<std::unique_ptr<Buffer>> {
        // What was read before a failure is still good, so the failure queues up behind it.
        if (const Result<> read = source.read(buffer->batch, want, call); !read) {
          buffer->batch = {.drained = true, .obstacle = read.error()};
        }
        return std::move(buffer);
      },
      [this](std::unique_ptr<Buffer> filled) { on_read(std::move(filled)); });
}

void Intake::on_read(std::unique_ptr<Buffer> buffer) {
  const Batch& batch = buffer->batch;
  reading_ = false;
  drained_ = batch.drained;
  if (quota_) {
    quota_ = batch.drained ? 0 : *quota_ - batch.rows.size();
  }
  if (batch.drained) {
    spare_.clear();
  }
  events_left_ -= batch.rows.size();
  const bool clear = !batch.obstacle;
  look_for_arrival(clear && batch.hydrated, clear ? batch.reached : 0);
  if (clear) {
    unobstructed_at_ = flow_.loop.now();
  } else if (batch.drained || flow_.loop.now() - unobstructed_at_ >= flow_.plan.stall_after) {
    stopped_ = true;
  }
  ready_.push_back(std::move(buffer));
  on_change_();
}

void Intake::look_for_arrival(bool hydrated, std::uint64_t reached) {
  const bool loaded = hydrated && flow_.run && flow_.run->mode == Mode::load;
  if (loaded || (probe_.cutover > 0 && reached >= probe_.cutover)) {
    arrival_ = Arrival::finished;
  } else if (events_left_ == 0) {
    arrival_ = Arrival::event_limit;
  }
  stopped_ = stopped_ || arrival_;
}

void Intake::send_acknowledgement() {
  Acknowledgement owed = std::exchange(owed_, std::nullopt).value_or(Acknowledgement{});
  flow_.source.call(
      "acknowledging a commit",
      [delta = std::move(owed.delta)](Source& source, Call& call) {
        return delta.empty() ? Result<>() : source.acknowledge(delta, call);
      },
      [this, reached = owed.reached] {
        if (reached > 0) {
          flow_.observer.reached(reached);
        }
        on_change_();
      });
}

}  // namespace sinkd
