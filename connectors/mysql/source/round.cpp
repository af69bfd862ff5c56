#include "connectors/mysql/source/round.hpp"

#include "connectors/mysql/source/server_state.hpp"

namespace sinkd::mysql {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Duration longest_spool = 500ms;

/// A round holds back changes, DDL and the purge of old rows, so it is short; but long enough to be
/// worth the time that it took to get going.
Duration length_of_round(Clock::duration preparation) {
  return std::clamp<Duration>(std::chrono::ceil<Duration>(preparation) * 5, 15s, 30min);
}

bool is_busy(const Session& session) {
  using namespace errors;
  constexpr std::array numbers{lock_wait_timeout, deadlock, no_such_table, definition_changed};
  return std::ranges::count(numbers, session.error_number()) > 0;
}

}  // namespace

Result<std::unique_ptr<Round>> Round::begin(Link& link, Roster& roster, TableRecord& record,
                                            bool is_last, Call& call) {
  Result<Session> view = Session::connect(link.options.server, call);
  if (!view) {
    return fail(view.error());
  }
  auto round = std::make_unique<Round>(roster, std::move(*view));
  const Result<bool> taken = round->take_view(link, record, is_last, call);
  if (taken == true) {
    return round;
  }
  return taken || is_busy(link.control) || is_busy(round->view_) ? Result<std::unique_ptr<Round>>()
                                                                 : fail(taken.error());
}

/// A third connection keeps the table as it is meanwhile. Only MariaDB says where in the binlog a
/// snapshot stands; elsewhere, the table's writers must wait for that moment too.
Result<bool> Round::take_view(Link& link, TableRecord& record, bool is_last, Call& call) {
  auto found = roster_.inspect(record, call);
  if (!found || !*found) {
    return found ? Result<bool>(false) : fail(found.error());
  }
  std::tie(facts_, shape_) = std::move(**found);
  const std::string doing = "take a snapshot of " + name_of(record.name);
  const bool locks = !view_.is_mariadb() || !facts_.has_snapshots;
  const std::string touch = fmt::format("SELECT 1 FROM {} LIMIT 0", facts_.from);
  // So that a frozen daemon does not keep the lock.
  const char* const idle_limit =
      facts_.has_snapshots ? "SET wait_timeout = 3" : "SET wait_timeout = 600";
  Result<Session> guard = Session::connect(link.options.server, call);
  Result<> held =
      guard ? guard->run_all(doing,
                             {"SET lock_wait_timeout = 1", idle_limit, "BEGIN",
                              locks ? fmt::format("LOCK TABLES {} READ", facts_.from) : touch},
                             call)
            : fail(guard.error());
  if (!held) {
    return guard && is_busy(*guard) ? Result<bool>(false) : fail(held.error());
  }
  const Result<Place> place = take_snapshot(locks, link, call);
  held = place ? view_.run(doing, touch, call) : fail(place.error());
  // Only if it is still there has it held the table all along.
  held = held ? guard->run(doing, "DO 1", call) : held;
  if (held && facts_.has_snapshots) {
    guard->hang_up();
  }
  if (Result<bool> is_same = held ? is_unaltered(link, call) : fail(held.error());
      is_same != true) {
    return is_same;
  }
  limit_ = *place;
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  copy_.emplace(link, view_, record, shape_,
                TableCopy::Setting{.is_first = !roster_.any_row_copied(),
                                   .is_last = is_last,
                                   .log_position = limit_.offset,
                                   .moment = {.unix_microseconds = now.time_since_epoch().count(),
                                              .log_file = limit_.file}});
  held = facts_.has_snapshots ? held : spool_for_a_moment(call);
  return held ? Result<bool>(true) : fail(held.error());
}

/// Since it was inspected, which was before it was held.
Result<bool> Round::is_unaltered(Link& link, Call& call) const {
  const auto now = Facts::read(link.control, facts_.name, call);
  if (!now || !*now) {
    return now ? Result<bool>(false) : fail(now.error());
  }
  const Result<Shape> shape = Shape::of(link, **now);
  return shape && *shape->table == *shape_.table && shape->order.digest() == shape_.order.digest();
}

Result<Place> Round::take_snapshot(bool is_locked, Link& link, Call& call) {
  constexpr auto doing = "take a snapshot";
  const Result<> begun = view_.run_all(
      doing, {"SET lock_wait_timeout = 1", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"},
      call);
  if (!begun || is_locked) {
    return begun ? read_head(link.control, call) : fail(begun.error());
  }
  Result<Answers> rows = view_.ask(doing, "SHOW STATUS LIKE 'binlog\\_snapshot\\_%'", call);
  if (!rows) {
    return fail(rows.error());
  }
  Place place;
  for (Answer& row : *rows) {
    if (const std::string name = row.text(); name.ends_with("file")) {
      place.file = row.text();
    } else if (name.ends_with("position")) {
      place.offset = row.number();
    }
  }
  return place;
}

/// A table with no snapshots is read while it is locked.
Result<> Round::spool_for_a_moment(Call& call) {
  copy_->start(facts_.from);
  const Instant began = Clock::now();
  Result<Halt> halt = Halt::more;
  const auto has_enough = [&] {
    return copy_->spooled() > copy_->record().cursor.repeats &&
           Clock::now() > began + longest_spool;
  };
  while (halt && halt != Halt::at_limit && !has_enough()) {
    view_.wait(longest_spool);
    halt = copy_->spool(call);
  }
  view_.hang_up();
  return halt ? Result<>() : fail(halt.error());
}

Result<> Round::start_copying() {
  is_copying_ = true;
  if (!copy_->record().needs_copy()) {
    ran_out_ = true;
    return {};
  }
  Result<> adopted = roster_.adopt(copy_->record(), shape_);
  if (adopted && facts_.has_snapshots) {
    copy_->start(facts_.from);
  }
  return adopted;
}

Result<Halt> Round::read(Batch& batch, const Want& want, Call& call) {
  Result<Halt> halt = copy_->read(batch, want, call);
  if (!batch.rows.empty() || copy_->done()) {
    roster_.cursor_moved(copy_->record());
    ends_at_ = ends_at_.value_or(Clock::now() + length_of_round(Clock::now() - began_at_));
  }
  ran_out_ = halt == Halt::at_limit;
  return ran_out_ ? Halt::more : halt;
}

bool Round::is_over() const {
  return ran_out_ || copy_->done() ||
         (ends_at_ && Clock::now() >= *ends_at_ && !copy_->dear_to_resume());
}

std::string Round::activity() const {
  return is_copying_ && !copy_->flowing() ? "waiting for the server to sort " + name_of(facts_.name)
                                          : "";
}

}  // namespace sinkd::mysql
