#include "connectors/postgres/source.hpp"

#include "connectors/postgres/capture.hpp"
#include "connectors/postgres/destination/describe.hpp"
#include "connectors/postgres/prerequisites.hpp"
#include "connectors/postgres/setup.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;

/// Each look costs a connection.
constexpr Duration look_interval_while_closed = std::chrono::seconds(5);

Result<Source::Opened> to_commit_first(const Result<Delta>& delta) {
  if (!delta) {
    return fail(delta.error());
  }
  return Source::Opened{.delta = *delta, .again = true};
}

class PostgresSource final : public Source {
 public:
  PostgresSource(Options options, Log log) : options_(std::move(options)), log_(std::move(log)) {}

  Checked check(Call& call) override {
    Result<Session> session = connect(call);
    const Result<Prerequisites> found =
        session ? Prerequisites::inspect(options_, *session, call) : fail(session.error());
    if (!found) {
      return {.findings = {Finding::problem(found.error())}};
    }
    Checked checked{.tables = found->tables, .findings = findings_of(found->problems)};
    std::ranges::copy(found->warnings, std::back_inserter(checked.findings));
    return checked;
  }

  Result<Tables> describe(const Tables& tables, Call& call) override {
    return postgres::describe(options_, tables, call);
  }

  Findings check_progress(const Progress& progress, Call& call) override {
    const Result<Bookmark> bookmark = Bookmark::parse(progress);
    const Result<> whole = bookmark ? find_gaps(*bookmark, call) : fail(bookmark.error());
    return whole ? Findings() : findings_of({whole.error()});
  }

  [[nodiscard]] Delta mark(const Reset& reset, const Progress& former) const override {
    return Bookmark::mark(reset, former);
  }

  Result<Opened> open(const Progress& progress, Start start, Call& call) override {
    close();
    Result<Bookmark> bookmark = Bookmark::parse(progress);
    Result<Session> control = bookmark ? connect(call) : fail(bookmark.error());
    if (!control) {
      return fail(control.error());
    }
    if (bookmark->position) {
      return resume(std::move(*bookmark), std::move(*control), call);
    }
    if (bookmark->begun) {
      if (const Result<> freed = free_slots(*control, call); !freed) {
        return fail(freed.error());
      }
      return to_commit_first(establish(options_, *bookmark, log_, slot_patience_, *control, call));
    }
    return announce(options_, *bookmark, start, *control, call);
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    return capture_ ? capture_->read(batch, want, call) : fail(passing_error("it is not open"));
  }

  Result<> acknowledge(const Delta& delta, Call& call) override {
    return capture_->acknowledge(delta, call);
  }

  Health tend(Call& call) override {
    if (capture_) {
      health_ = capture_->tend(call);
    } else if (Clock::now() >= look_due_) {
      look_at_slot(call);
      look_due_ = Clock::now() + look_interval_while_closed;
    }
    return health_;
  }

  void close() override {
    capture_.reset();
    health_.activity.clear();
  }

 private:
  Result<Session> connect(Call& call) const {
    return Session::connect(options_.server, Session::Kind::sql, call);
  }

  Result<> free_slots(Session& control, Call& call) const {
    return options_.evicts ? evict_predecessor(control, {options_.slot, options_.copy_slot}, call)
                           : Result<>();
  }

  Result<Opened> resume(Bookmark bookmark, Session control, Call& call) {
    const Result<ServerState> server = ServerState::read(options_.server, call);
    if (!server) {
      return fail(server.error());
    }
    if (std::string restored = note_restoration(bookmark, *server); restored != bookmark.restored) {
      bookmark.restored = std::move(restored);
      Delta delta;
      bookmark.write(delta);
      return to_commit_first(delta);
    }
    const Gaps gaps(options_, bookmark.position->lsn, server->head);
    if (const Result<> same = gaps.in_server(bookmark, *server); !same) {
      return fail(same.error());
    }
    if (const Result<> freed = free_slots(control, call); !freed) {
      return fail(freed.error());
    }
    bookmark.server = server->identity;
    auto capture = std::make_unique<Capture>(options_, std::move(control), log_,
                                             std::move(bookmark), slot_patience_);
    Result<Opened> opened = capture->open(call);
    if (opened) {
      capture_ = std::move(capture);
    }
    return opened;
  }

  Result<> find_gaps(const Bookmark& bookmark, Call& call) const {
    Result<Session> session = connect(call);
    const Result<SlotState> slot =
        session ? SlotState::read(*session, options_.slot, call) : fail(session.error());
    if (!slot) {
      return fail(slot.error());
    }
    if (!bookmark.position) {
      const bool unclaimed =
          options_.own_slot && slot->exists && !bookmark.begun && !bookmark.reset;
      return unclaimed ? fail(unclaimed_slot(options_, *slot)) : Result<>();
    }
    const Result<ServerState> server = ServerState::read(options_.server, call);
    const Result<Survey> survey =
        server ? Survey::take(*session, options_, call) : fail(server.error());
    if (!survey) {
      return fail(survey.error());
    }
    const Gaps gaps(options_, bookmark.position->lsn, server->head);
    Result<> whole = gaps.in_server(bookmark, *server);
    // While the job runs, its slot is ahead of any look at its progress.
    whole = whole && slot->user_pid == 0 ? gaps.in_slot(*slot) : whole;
    whole = whole ? gaps.in_publication(bookmark, *survey) : whole;
    for (const auto& [name, record] : bookmark.tables) {
      whole = whole && record.has_begun() ? gaps.in_table(record, *survey) : whole;
    }
    return whole;
  }

  /// If the server does not answer, the last figures stand.
  void look_at_slot(Call& call) {
    Result<Session> session = connect(call);
    const Result<SlotState> slot =
        session ? SlotState::read(*session, options_.slot, call) : fail(session.error());
    if (slot) {
      health_.lag_bytes = slot->confirmed == 0 ? 0 : slot->distance(slot->confirmed);
      health_.held_wal_bytes = slot->in_this_database ? slot->held_bytes() : 0;
      health_.warnings.clear();
      slot->warn(options_.slot, health_);
    }
  }

  Options options_;
  Log log_;
  SlotPatience slot_patience_;
  std::unique_ptr<Capture> capture_;
  Health health_;
  Instant look_due_ = Clock::now() + std::chrono::seconds(1);
};

}  // namespace

std::unique_ptr<Source> make_source(Options options, const JobContext& job) {
  options.evicts = job.shared;
  return std::make_unique<PostgresSource>(std::move(options), job.log);
}

}  // namespace sinkd::postgres
