#include "connectors/mysql/source/capture.hpp"

#include <thread>

#include "connectors/mysql/source/prerequisites.hpp"

namespace sinkd::mysql {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Duration idle_progress_interval = 2s;
/// More is on its way in the middle of a transaction or a copy, and larger batches are cheaper.
constexpr Duration longest_linger = 10ms;
constexpr Duration shortest_wait = 50ms;
/// Writers queue up behind a lock that is being waited for, so they get their turn in between.
constexpr Duration pause_for_a_busy_table = 3s;

}  // namespace

Result<Source::Opened> Capture::open(Start start, Call& call) {
  const Result<ServerState> server = ServerState::read(link_.control, call);
  Result<> fine = server ? no_problem_in(check_server(*server, link_, call)) : fail(server.error());
  const Result<Place> head = fine ? read_head(link_.control, call) : fail(fine.error());
  const bool skips_all = bookmark_.server.empty() && start == Start::present;
  const bool is_first = bookmark_.server.empty();
  fine = head ? connect(*server, *head, call) : fail(head.error());
  const auto skips = [&](const TableName& it) { return skips_all || bookmark_.skips(it); };
  fine = fine ? roster_.survey(call, skips, skips_all ? Place() : *head) : fine;
  Result<Tables> tables = fine ? roster_.shapes(false, call) : fail(fine.error());
  if (!tables || (is_first && roster_.obstacle())) {
    return fail(tables ? *roster_.obstacle() : tables.error());
  }
  head_ = *head;
  awaited_ = roster_.to_copy();
  survey_due_ = Clock::now() + 1s;
  Source::Opened opened{.tables = std::move(*tables), .delta = roster_.take_delta()};
  bookmark_.write_head(opened.delta);
  Bookmark::write_position(changes_->position(), changes_->passage(), opened.delta);
  told_ = changes_->position().place;
  return opened;
}

Result<> Capture::connect(const ServerState& server, const Place& head, Call& call) {
  const Result<Position> from =
      bookmark_.server.empty()
          ? read_present(link_.control, call)
          : find_again(bookmark_.position, bookmark_.server, server, link_, call);
  if (!from) {
    return fail(from.error());
  }
  if (bookmark_.server != server.identity()) {
    roster_.forget_places();
  }
  bookmark_.server = server.identity();
  return changes_
      .emplace(link_, roster_, *from, bookmark_.passage, server["lower_case_table_names"] == "1")
      .open(head, call);
}

Result<> Capture::fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) {
  is_quiet_ = false;
  Result<> fine = want.probe != probe_ ? note_probe(want.probe, call) : Result<>();
  fine = fine && Clock::now() >= survey_due_ ? survey(call) : fine;
  const Instant began = Clock::now();
  while (fine) {
    const Result<Halt> halt = advance(batch, want, call);
    if (halt != Halt::quiet) {
      return halt ? Result<>() : fail(halt.error());
    }
    const bool more_is_coming = is_copying() || changes_->in_transaction();
    is_quiet_ = !more_is_coming && !round_ && answered() && roster_.to_copy().empty();
    const auto waited = std::chrono::floor<Duration>(Clock::now() - began);
    const Duration left = (is_quiet_ ? want.wait : shortest_wait) - waited;
    if (!batch.rows.empty() && more_is_coming && waited < longest_linger) {
      std::this_thread::sleep_for(500us);
    } else if (has_news(batch) || left <= 0ms || stop.stop_requested()) {
      break;
    } else if (is_copying()) {
      round_->wait(left);
    } else {
      changes_->wait(left, stop);
    }
  }
  return fine;
}

/// With a survey, since a table that was made just before counts too.
Result<> Capture::note_probe(std::uint64_t probe, Call& call) {
  const Result<> surveyed = survey(call);
  const Result<Place> head = surveyed ? read_head(link_.control, call) : fail(surveyed.error());
  if (!head) {
    return fail(head.error());
  }
  head_ = *head;
  probe_ = probe;
  awaited_ = roster_.to_copy();
  return {};
}

Result<> Capture::survey(Call& call) {
  const Instant began = Clock::now();
  Result<> surveyed = roster_.survey(call);
  if (round_ && !roster_.needs_copy(round_->table())) {
    round_.reset();
  }
  survey_due_ =
      Clock::now() + std::max<Duration>(std::chrono::ceil<Duration>(Clock::now() - began) * 50, 2s);
  return surveyed;
}

Result<Halt> Capture::advance(Batch& batch, const Want& want, Call& call) {
  if (is_copying()) {
    Result<Halt> halt = round_->read(batch, want, call);
    if (halt && round_->is_over()) {
      round_.reset();
      return Halt::more;
    }
    return halt;
  }
  std::erase_if(awaited_, [&](const TableName& it) { return !roster_.needs_copy(it); });
  const bool is_asked = !answered() && awaited_.empty();
  if (is_asked && changes_->position().place >= head_ && !changes_->is_midway()) {
    return batch.rows.empty() ? answer(batch, call) : Halt::more;
  }
  if (!round_ && !is_asked && Clock::now() >= round_due_) {
    if (const Result<> begun = begin_round(call); !begun) {
      return fail(begun.error());
    }
  }
  if (round_) {
    return catch_up(batch, want, call);
  }
  Result<Halt> halt =
      changes_->read(batch, want, is_asked ? std::optional(head_) : std::nullopt, call);
  return halt == Halt::at_limit ? Halt::more : halt;
}

/// A stream may end here, so it also tells of the columns that no change has shown yet.
Result<Halt> Capture::answer(Batch& batch, Call& call) {
  Result<Tables> tables =
      link_.options.is_stream && probe_ != 0 ? roster_.shapes(true, call) : Tables();
  if (!tables) {
    return fail(tables.error());
  }
  batch.tables = std::move(*tables);
  answered_probe_ = probe_;
  // So that the position is in this batch.
  told_at_ = {};
  return Halt::more;
}

Result<> Capture::begin_round(Call& call) {
  const std::vector<TableName> tables = roster_.to_copy();
  if (tables.empty()) {
    busy_.reset();
    return {};
  }
  auto round = Round::begin(link_, roster_, roster_.at(tables.front()), tables.size() == 1, call);
  if (!round) {
    return fail(round.error());
  }
  round_ = std::move(*round);
  if (round_ || !roster_.needs_copy(tables.front())) {
    busy_.reset();
    return {};
  }
  round_due_ = Clock::now() + pause_for_a_busy_table;
  busy_.emplace(tables.front(), busy_ ? busy_->second : Clock::now());
  if (Clock::now() - busy_->second < call.patience()) {
    return {};
  }
  return fail(
      passing_error(fmt::format("cannot take a snapshot of {}: it stays locked, or a transaction "
                                "that has written to it stays open",
                                name_of(tables.front())),
                    {"End that transaction. information_schema.INNODB_TRX lists the open ones."}));
}

Result<Halt> Capture::catch_up(Batch& batch, const Want& want, Call& call) {
  Result<Halt> halt = changes_->read(batch, want, round_->limit(), call);
  if (halt != Halt::at_limit) {
    return halt;
  }
  // The server sends a transaction before it shows in a snapshot, so we may be past this one.
  const bool is_too_old = changes_->position().place > round_->limit();
  const Result<> started = is_too_old ? Result<>() : round_->start_copying();
  if (is_too_old || round_->is_over()) {
    round_.reset();
  }
  return started ? Result<Halt>(Halt::more) : fail(started.error());
}

bool Capture::has_news(const Batch& batch) const {
  return !batch.rows.empty() || roster_.has_delta() ||
         changes_->position().place.file != told_.file;
}

void Capture::conclude(Batch& batch, const Want& /*want*/) {
  std::erase_if(awaited_, [&](const TableName& it) { return !roster_.needs_copy(it); });
  const bool has_changes = has_news(batch);
  batch.delta = roster_.take_delta();
  batch.obstacle = roster_.obstacle();
  batch.drained = is_quiet_;
  batch.hydrated = awaited_.empty() && !batch.obstacle;
  batch.reached = answered() ? probe_ : 0;
  const Place& place = changes_->position().place;
  has_moved_ = changes_->take_news() || has_moved_;
  if (has_changes ||
      (has_moved_ && place != told_ && Clock::now() >= told_at_ + idle_progress_interval)) {
    Bookmark::write_position(changes_->position(), changes_->passage(), batch.delta);
    has_moved_ = false;
    told_ = place;
    told_at_ = Clock::now();
  }
}

Health Capture::health() const {
  Health health{.activity = round_ ? round_->activity() : ""};
  if (busy_) {
    health.activity = "waiting for a moment in which to lock " + name_of(busy_->first);
  }
  roster_.describe(health);
  return health;
}

/// A destination on the same server logs its commits, which would otherwise never be caught up
/// with.
Place Capture::lags_from(const Place& durable) const {
  const bool only_own_commits = durable == told_ && !has_moved_ && !changes_->is_midway();
  return only_own_commits ? changes_->position().place : durable;
}

}  // namespace sinkd::mysql
