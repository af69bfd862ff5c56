#include "connectors/postgres/setup.hpp"

#include <fmt/core.h>

#include "connectors/postgres/prerequisites.hpp"
#include "connectors/postgres/roster.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

Result<Oid> prepare_publication(const Options& options, Session& control, Call& call) {
  Result<std::optional<Publication>> found = Publication::read(control, options.publication, call);
  if (found && options.own_publication && (!*found || (*found)->owned)) {
    const Result<> created = create_publication(control, options.publication, call);
    found = created ? Publication::read(control, options.publication, call) : fail(created.error());
  }
  if (!found) {
    return fail(found.error());
  }
  return found->value_or(Publication()).oid;
}

Result<Lsn> make_slot(const Options& options, SlotPatience& patience, Session& control,
                      Call& call) {
  Result<SlotMaker> maker = SlotMaker::start(options.server, control, options.slot,
                                             SlotMaker::Purpose::stream, patience, call);
  while (maker) {
    const Result<std::optional<SlotMaker::Made>> made = maker->poll(control, call);
    if (!made || *made) {
      return made ? Result<Lsn>((*made)->start) : fail(made.error());
    }
    if (call.stopped()) {
      return fail(passing_error("stopped while making the slot"));
    }
    call.moved(maker->activity().empty() ? "making the slot"
                                         : maker->activity() + ", to make the slot");
    maker->wait(Duration(100), call.stop_token());
  }
  return fail(maker.error());
}

/// While another program reads the slot, its position is not final.
Result<Lsn> take_over_slot(const Options& options, Session& control, Call& call) {
  const Result<SlotState> slot = SlotState::read(control, options.slot, call);
  if (slot && slot->user_pid != 0) {
    return fail(slot_in_use(options.slot, slot->user_pid));
  }
  return slot ? Result<Lsn>(slot->confirmed) : fail(slot.error());
}

/// Since the job made them, its settings may have been edited to name others, or another database.
Result<> drop_former(const Options& options, const Bookmark& bookmark, const Log& log,
                     Session& control, Call& call) {
  const Bookmark::Former& former = bookmark.former;
  if (former.server.system_id != bookmark.server.system_id) {
    if (!former.slot.empty()) {
      log(LogLevel::warning, fmt::format("if the former server is still there, drop the slot '{}' "
                                         "on it, or it holds WAL for ever",
                                         former.slot));
    }
    return {};
  }
  const bool slot_is_ours = !former.slot.empty() && (former.slot == bookmark.own_slot ||
                                                     !options.in_use->slots.contains(former.slot));
  const bool publication_is_ours = !former.publication.empty() &&
                                   former.server.database == bookmark.server.database &&
                                   !options.in_use->publications.contains(former.publication);
  const Result<> dropped =
      slot_is_ours ? drop_slot(control, former.slot, call, Reach::any_database) : Result<>();
  return dropped && publication_is_ours ? drop_publication(control, former.publication, call)
                                        : dropped;
}

}  // namespace

Result<Source::Opened> announce(const Options& options, Bookmark bookmark, Start start,
                                Session& control, Call& call) {
  const Result<Prerequisites> found = Prerequisites::inspect(options, control, call);
  const Result<> met = found ? first_of(found->problems) : fail(found.error());
  const Result<SlotState> slot =
      met ? SlotState::read(control, options.slot, call) : fail(met.error());
  if (!slot) {
    return fail(slot.error());
  }
  if (options.own_slot && slot->exists && !bookmark.reset) {
    return fail(unclaimed_slot(options, *slot));
  }
  bookmark.begun = bookmark.reset.value_or(start);
  bookmark.own_slot = options.own_slot ? options.slot : "";
  bookmark.own_publication = options.own_publication ? options.publication : "";
  Source::Opened opened{.tables = found->tables, .again = true};
  bookmark.write(opened.delta);
  return opened;
}

Result<Delta> establish(const Options& options, Bookmark bookmark, const Log& log,
                        SlotPatience& patience, Session& control, Call& call) {
  const Result<ServerState> server = ServerState::read(options.server, call);
  if (!server) {
    return fail(server.error());
  }
  bookmark.server = server->identity;
  // An older slot goes first: if someone is still reading it, its publication must stay.
  Result<> fine = drop_former(options, bookmark, log, control, call);
  fine = fine && options.own_slot ? drop_slot(control, options.slot, call) : fine;
  const Result<Oid> publication =
      fine ? prepare_publication(options, control, call) : fail(fine.error());
  if (!publication) {
    return fail(publication.error());
  }
  bookmark.publication = *publication;

  Roster roster(options, control, log, bookmark);
  fine = roster.update(Gaps(options, 0, server->head), call);
  fine = fine ? first_of(roster.obstacles()) : fine;
  if (!fine) {
    return fail(fine.error());
  }
  const Result<Lsn> start = options.own_slot ? make_slot(options, patience, control, call)
                                             : take_over_slot(options, control, call);
  if (!start) {
    return fail(start.error());
  }
  Delta delta = roster.take_delta();
  bookmark.position = {.lsn = *start};
  bookmark.begun = bookmark.reset = std::nullopt;
  bookmark.former = {};
  bookmark.write(delta);
  return delta;
}

Result<> release(const Server& server, const InUse& configured, const std::string& job,
                 const std::string& usual_name, const Progress& progress, Call& call) {
  Result<Bookmark> bookmark = Bookmark::parse(progress);
  Result<Session> session =
      bookmark ? Session::connect(server, Session::Kind::sql, call) : fail(bookmark.error());
  if (!session) {
    return fail(session.error());
  }
  const bool says = bookmark->begun || bookmark->position;
  // An ended stream is still in the configuration.
  const InUse in_use = says ? configured.by_others_than(job) : configured;
  const std::string& slot = says ? bookmark->own_slot : usual_name;
  const std::string& publication = says ? bookmark->own_publication : usual_name;
  const Result<> dropped =
      slot.empty() || in_use.slots.contains(slot) ? Result<>() : drop_slot(*session, slot, call);
  const bool spared = publication.empty() || in_use.publications.contains(publication);
  return dropped && !spared ? drop_publication(*session, publication, call) : dropped;
}

Result<Residue> leavings(const Server& server, const InUse& in_use, const std::string& slot,
                         Call& call) {
  if (in_use.slots.contains(slot)) {
    return {};
  }
  Result<Session> session = Session::connect(server, Session::Kind::sql, call);
  const Result<SlotState> state =
      session ? SlotState::read(*session, slot, call) : fail(session.error());
  if (!state) {
    return fail(state.error());
  }
  if (!state->in_this_database) {
    return {};
  }
  return Residue{.cost = fmt::format("its replication slot '{}' holds {} of WAL", slot,
                                     size_text(state->held_bytes())),
                 .held_wal_bytes = state->held_bytes()};
}

}  // namespace sinkd::postgres
