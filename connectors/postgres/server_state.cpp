#include "connectors/postgres/server_state.hpp"

#include <fmt/core.h>

#include <sstream>

#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto identifying = "identify the server";

constexpr auto database_query = R"(
  SELECT pg_is_in_recovery(), oid, pg_postmaster_start_time()
  FROM pg_database WHERE datname = current_database())";

/// Each line has a timeline, the position at which it ended, and a reason.
std::map<std::uint32_t, Lsn> forks_in(const std::string& history) {
  std::map<std::uint32_t, Lsn> forks;
  std::istringstream lines(history);
  for (std::string line; std::getline(lines, line);) {
    std::uint32_t timeline = 0;
    std::string end;
    if (std::istringstream(line) >> timeline >> end) {
      forks[timeline] = parse_lsn(end).value_or(0);
    }
  }
  return forks;
}

}  // namespace

Result<ServerState> ServerState::read(const Server& server, Call& call) {
  Result<Session> session = Session::connect(server, Session::Kind::replication, call);
  return session ? read(*session, call) : fail(session.error());
}

Result<ServerState> ServerState::read(Session& session, Call& call) {
  Result<Answer> database = session.ask_one(identifying, database_query, call);
  Result<Answer> system =
      database ? session.ask_one(identifying, "IDENTIFY_SYSTEM", call) : database;
  if (!system) {
    return fail(system.error());
  }
  if (database->flag()) {
    return fail(not_a_primary());
  }
  ServerState state{.identity = {.system_id = system->text(),
                                 .timeline = system->number<std::uint32_t>(),
                                 .database = database->oid()},
                    .head = system->lsn(),
                    .started_at = database->text()};
  if (state.identity.timeline > 1) {
    Result<Answer> history = session.ask_one(
        identifying, fmt::format("TIMELINE_HISTORY {}", state.identity.timeline), call);
    // A server that was upgraded or cloned may lack the file. That matters only after a new fork.
    if (history) {
      history->text();
      state.forks = forks_in(history->text());
    } else if (session.sqlstate() != undefined_file) {
      return fail(history.error());
    }
  }
  return state;
}

}  // namespace sinkd::postgres
