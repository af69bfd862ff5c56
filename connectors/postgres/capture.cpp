#include "connectors/postgres/capture.hpp"

#include <functional>
#include <limits>
#include <thread>

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// While the tables are idle, the position is still committed this often, so that no WAL is held.
constexpr Duration idle_progress_interval = 2s;
/// A server cannot shut down while a client leaves its stream unread.
constexpr Duration longest_unread = 20s;
constexpr Duration shortest_wait = 50ms;
/// The log may be flushed to the middle of a record, which the stream cannot pass yet.
constexpr std::uint64_t unfinished_record_bytes = 256 << 10;

}  // namespace

Capture::Capture(const Options& options, Session control, Log log, Bookmark bookmark,
                 SlotPatience& patience)
    : options_(options),
      control_(std::move(control)),
      bookmark_(std::move(bookmark)),
      roster_(options, control_, std::move(log), bookmark_),
      snapshot_(options, control_, roster_, patience),
      position_(*bookmark_.position),
      told_(position_),
      durable_(position_.lsn) {}

Result<Source::Opened> Capture::open(Call& call) {
  // The slot comes first: whoever holds it decides about the publication.
  Result<> fine = connect_stream(call);
  fine = fine ? note_probe(0, call) : fine;
  if (!fine) {
    return fail(fine.error());
  }
  Source::Opened opened{.tables = roster_.settled_tables(), .delta = roster_.take_delta()};
  bookmark_.write(opened.delta);
  return opened;
}

Result<> Capture::read(Batch& batch, const Want& want, Call& call) {
  if (!failure_) {
    // A stop only asks for an early return, and must not break off a query.
    Call unstoppable(call.patience(), {}, std::bind_front(&Call::moved, &call));
    if (const Result<> filled = fill(batch, want, call.stop_token(), unstoppable); !filled) {
      failure_ = filled.error();
    }
  }
  if (failure_ && batch.rows.empty()) {
    return fail(*failure_);
  }
  if (failure_) {
    conclude(batch, Halt::more);
  }
  return {};
}

Result<> Capture::fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) {
  Result<> fine = want.probe != probe_ ? note_probe(want.probe, call) : Result<>();
  fine = fine && Clock::now() >= survey_due_ ? survey(call) : fine;
  if (!fine) {
    return fine;
  }
  const Instant began = Clock::now();
  while (true) {
    const Result<Halt> halt = advance(batch, want, call);
    if (!halt) {
      return fail(halt.error());
    }
    if (halt == Halt::quiet && !batch.rows.empty() && linger(began, batch.rows.size())) {
      continue;
    }
    if (conclude(batch, *halt) || halt == Halt::more) {
      return {};
    }
    const Duration patience = batch.drained ? want.wait : shortest_wait;
    const auto left = std::chrono::ceil<Duration>(began + patience - Clock::now());
    if (left <= 0ms || stop.stop_requested()) {
      return {};
    }
    if (halt == Halt::at_limit || snapshot_.copying()) {
      snapshot_.wait(left, stop);
    } else {
      changes_->stream().wait(left, stop);
    }
  }
}

/// Sleeps if more is on its way, since larger batches are cheaper, and so are fewer wake-ups.
bool Capture::linger(Instant began, std::size_t rows) {
  // With fewer, we may be behind only by the changes of other tables.
  constexpr std::size_t fewest_rows_of_a_backlog = 32;
  const auto nap = [&](std::chrono::microseconds length, Duration at_most) {
    const bool has_time = Clock::now() < began + at_most;
    std::this_thread::sleep_for(has_time ? length : 0us);
    return has_time;
  };
  if (rows >= fewest_rows_of_a_backlog && !snapshot_.copying() && behind() && changes_ &&
      changes_->stream().gathers()) {
    return nap(8ms, 40ms);
  }
  return (in_transaction() || snapshot_.copying()) && nap(500us, 10ms);
}

/// With a survey, since a table that was made or altered just before counts too.
Result<> Capture::note_probe(std::uint64_t probe, Call& call) {
  const Result<> surveyed = survey(call);
  const Result<Lsn> head = surveyed ? note_head(control_, call) : fail(surveyed.error());
  if (!head) {
    return fail(head.error());
  }
  head_ = *head;
  probe_ = probe;
  awaited_ = roster_.to_copy();
  return {};
}

/// The stream says nothing of new, dropped or unpublished tables.
Result<> Capture::survey(Call& call) {
  const Instant began = Clock::now();
  const Result<SlotState> slot = SlotState::read(control_, options_.slot, call);
  if (!slot) {
    return fail(slot.error());
  }
  slot_ = *slot;
  const Gaps gaps(options_, durable_, slot->head);
  Result<> fine = gaps.in_slot(*slot);
  fine = fine ? roster_.update(gaps, call) : fine;
  fine = fine && in_charge_ ? roster_.prune(call) : fine;
  const auto took = std::chrono::ceil<Duration>(Clock::now() - began);
  survey_due_ = Clock::now() + std::min(std::max<Duration>(took * 50, 2s), call.patience() / 2);
  return fine;
}

Result<Halt> Capture::advance(Batch& batch, const Want& want, Call& call) {
  if (batch.rows.empty() && can_answer()) {
    return answer(batch, call);
  }
  if (roster_.copied()) {
    snapshot_.end_round();
    return answered() ? read_changes(batch, want, std::numeric_limits<Lsn>::max(), call)
                      : read_to_head(batch, want, call);
  }
  if (snapshot_.copying()) {
    return snapshot_.read(batch, want, call);
  }
  const Result<bool> ready = snapshot_.prepare(call);
  Result<Halt> halt =
      ready ? read_changes(batch, want, snapshot_.limit(), call) : fail(ready.error());
  if (halt != Halt::at_limit || !*ready) {
    return halt;
  }
  if (const Result<> surveyed = survey(call); !surveyed) {
    return fail(surveyed.error());
  }
  snapshot_.caught_up(position_);
  return Halt::more;
}

Result<Halt> Capture::read_to_head(Batch& batch, const Want& want, Call& call) {
  Result<Halt> halt = read_changes(batch, want, head_, call);
  if (halt != Halt::at_limit) {
    return halt;
  }
  position_ = std::max(position_, Position{.lsn = head_});
  return Halt::more;
}

bool Capture::can_answer() const {
  return !answered() && awaited_.empty() && position_.lsn >= head_ && position_.changes == 0;
}

/// A stream may end here, so it also tells of the columns that no change has shown yet.
Result<Halt> Capture::answer(Batch& batch, Call& call) {
  Result<Tables> tables = options_.is_stream ? roster_.settle_tables(call) : Tables();
  if (!tables) {
    return fail(tables.error());
  }
  batch.tables = std::move(*tables);
  answered_probe_ = probe_;
  // So that the position is in this batch.
  told_at_ = {};
  return Halt::more;
}

Result<Halt> Capture::read_changes(Batch& batch, const Want& want, Lsn limit, Call& call) {
  if (const Result<> connected = changes_ ? Result<>() : connect_stream(call); !connected) {
    return fail(connected.error());
  }
  stream_read_at_ = Clock::now();
  Result<Halt> halt = changes_->read(batch, want, limit, call);
  server_asked_ = changes_->take_request() || server_asked_;
  return halt;
}

Result<> Capture::connect_stream(Call& call) {
  Result<WalStream> stream = WalStream::start(options_, bookmark_, position_.lsn, control_, call);
  if (!stream) {
    return fail(stream.error());
  }
  changes_.emplace(options_, control_, roster_, std::move(*stream), position_);
  stream_read_at_ = Clock::now();
  return report();
}

bool Capture::conclude(Batch& batch, Halt halt) {
  const bool unobstructed = roster_.obstacles().empty();
  while (!awaited_.empty() && !awaited_.back()->needs_copy()) {
    awaited_.pop_back();
  }
  batch.delta = roster_.take_delta();
  batch.drained =
      halt == Halt::quiet && answered() && roster_.copied() && !in_transaction() && !behind();
  batch.hydrated = awaited_.empty() && unobstructed;
  batch.reached = answered() ? probe_ : 0;
  if (const Result<> clear = first_of(roster_.obstacles()); !clear) {
    batch.obstacle = clear.error();
  }
  const bool newly_hydrated = batch.hydrated && !std::exchange(told_hydrated_, true);
  const bool news = !batch.rows.empty() || !batch.delta.empty() || newly_hydrated;
  const bool due =
      std::exchange(server_asked_, false) || Clock::now() >= told_at_ + idle_progress_interval;
  if (position_ != told_ && (news || due)) {
    Bookmark::write_position(position_, batch.delta);
    told_ = position_;
    told_at_ = Clock::now();
  }
  return news || !batch.delta.empty();
}

bool Capture::behind() const {
  return slot_.distance(position_.lsn) > unfinished_record_bytes;
}

Result<> Capture::acknowledge(const Delta& delta, Call& call) {
  durable_ = std::max(durable_, Bookmark::lsn_in(delta).value_or(0));
  // A broken stream is for the next read to report, after the rows that it still holds.
  std::ignore = report();
  return std::exchange(in_charge_, true) ? Result<>() : roster_.prune(call);
}

Result<> Capture::report() {
  return changes_ ? changes_->stream().report(position_.lsn, durable_) : Result<>();
}

Health Capture::tend(Call& call) {
  std::ignore = report();
  if (Clock::now() - stream_read_at_ > longest_unread) {
    changes_.reset();
  }
  Health health{.activity = snapshot_.activity()};
  roster_.describe(health);
  // After a failure the session may be in any state.
  const Result<SlotState> slot =
      failure_ ? fail(*failure_) : SlotState::read(control_, options_.slot, call);
  if (slot) {
    slot_ = *slot;
    slot->warn(options_.slot, health);
  }
  health.lag_bytes = slot_.distance(durable_);
  health.held_wal_bytes = slot_.held_bytes();
  return health;
}

}  // namespace sinkd::postgres
