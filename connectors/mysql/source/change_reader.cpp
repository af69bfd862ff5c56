#include "connectors/mysql/source/change_reader.hpp"

#include <ranges>

#include "connectors/mysql/source/server_state.hpp"

namespace sinkd::mysql {
namespace {

constexpr int most_steps_a_turn = 20'000;
constexpr Duration patient_wait{100};

}  // namespace

ChangeReader::ChangeReader(Link& link, Roster& roster, const Position& from, Passage passage,
                           bool folds_names)
    : link_(link),
      passage_(std::move(passage)),
      grouper_(from, filter(), link.job.scratch_dir),
      player_(link, roster, passage_, folds_names) {}

Grouper::Filter ChangeReader::filter() const {
  return std::bind_front(selects, std::cref(link_.options.selection));
}

Result<> ChangeReader::open(const Place& head, Call& call) {
  auto dump = Dump::start(link_.options.server, position(), link_.options.server_id, call);
  if (!dump) {
    return fail(dump.error());
  }
  dump_ = std::move(*dump);
  grouper_.expect_head(head);
  while (!grouper_.began()) {
    if (call.over()) {
      return fail(too_slow("the server does not send its binlog"));
    }
    dump_->wait(std::min(call.remaining(), patient_wait), call.stop_token());
    if (const Result<bool> gathered = gather(call); !gathered) {
      return stopped_by(gathered.error());
    }
  }
  return {};
}

Result<sql::Halt> ChangeReader::read(Batch& batch, const Want& want,
                                     const std::optional<Place>& limit, Call& call) {
  for (int step = 0; step < most_steps_a_turn; ++step) {
    if (limit && position().place >= *limit && !is_midway()) {
      return sql::Halt::at_limit;
    }
    const Result<bool> went_on =
        is_playing_ ? player_.play(grouper_.group(), batch, want, call) : gather(call);
    if (!went_on) {
      return stopped_by(went_on.error());
    }
    if (!*went_on) {
      return is_playing_ ? sql::Halt::more : sql::Halt::quiet;
    }
    if (std::exchange(is_playing_, grouper_.has_ended() && !is_playing_)) {
      grouper_.pass();
    }
  }
  return sql::Halt::more;
}

/// False if no event has come.
Result<bool> ChangeReader::gather(Call& call) {
  const Result<std::string_view> event = dump_->next(call);
  if (!event || event->empty()) {
    return event ? Result<bool>(false) : fail(event.error());
  }
  if (const Result<> taken = grouper_.take(*event); !taken || !grouper_.has_ended()) {
    return taken ? Result<bool>(true) : fail(taken.error());
  }
  Group& group = grouper_.group();
  if (!passage_.changes.empty() && passage_.gtid != group.gtid.text()) {
    return fail(lasting_error(
        fmt::format("the transaction {} is partly delivered, and this server has {} in its place",
                    passage_.gtid, group.gtid.text())));
  }
  if (!group.missing_xa.empty()) {
    Result<sql::Tape> events = find_prepared(group, call);
    if (!events) {
      return fail(events.error());
    }
    group.events = std::move(*events);
  }
  return true;
}

/// An XA transaction's rows are logged when it is prepared, which may be before our position.
Result<sql::Tape> ChangeReader::find_prepared(const Group& commit, Call& call) {
  const Result<Binlogs> binlogs = Binlogs::read(link_.control, call);
  if (!binlogs) {
    return fail(binlogs.error());
  }
  for (const Place& end : std::views::reverse(binlogs->ends)) {
    if (Place{.file = end.file} <= commit.start) {
      auto events = search(std::min(end, commit.start), commit.missing_xa, call);
      if (!events || *events) {
        return events ? Result<sql::Tape>(std::move(**events)) : fail(events.error());
      }
    }
  }
  return fail(lasting_error(
      fmt::format("the XA transaction {} commits, and the binlog with its rows has been purged",
                  printable(commit.missing_xa))));
}

/// Reads one file up to `end`.
Result<std::optional<sql::Tape>> ChangeReader::search(const Place& end, const std::string& xid,
                                                      Call& call) {
  const Position start{.place = {.file = end.file, .offset = Place::first_offset}};
  const auto dump = Dump::start(link_.options.server, start, 0, call);
  if (!dump) {
    return fail(dump.error());
  }
  Grouper grouper(start, filter(), link_.job.scratch_dir);
  while (grouper.position().place < end) {
    const Result<std::string_view> event = (*dump)->next(call);
    if (event && event->empty()) {
      (*dump)->wait(patient_wait, {});
    } else if (const Result<> taken = event ? grouper.take(*event) : fail(event.error()); !taken) {
      return fail(taken.error());
    } else if (grouper.has_ended()) {
      grouper.pass();
      call.moved("searching the binlog for an XA transaction");
    }
  }
  return grouper.take_prepared(xid);
}

std::unexpected<Error> ChangeReader::stopped_by(Error error) const {
  if (error.recovery == Recovery::needs_operator) {
    error.cause += fmt::format(" (at {})", position().text());
    if (error.hints.empty()) {
      error.hints.push_back(start_over_hint(link_.options));
    }
  }
  return fail(std::move(error));
}

}  // namespace sinkd::mysql
