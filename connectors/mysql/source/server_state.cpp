#include "connectors/mysql/source/server_state.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto settings_query = R"(
  SHOW GLOBAL VARIABLES WHERE Variable_name IN (
    'server_id', 'server_uuid', 'log_bin', 'binlog_format', 'binlog_row_image',
    'binlog_row_metadata', 'binlog_row_value_options', 'gtid_mode', 'log_slave_updates',
    'log_replica_updates', 'binlog_expire_logs_seconds', 'expire_logs_days',
    'lower_case_table_names', 'innodb_native_foreign_keys', 'binlog_storage_engine', 'read_only'))";

Result<GtidSet> read_purged(const Binlogs& binlogs, Session& session, Call& call) {
  const std::string oldest = literal(binlogs.ends.empty() ? "" : binlogs.ends.front().file);
  Result<Answer> row =
      session.ask_one("find the oldest GTIDs",
                      session.is_mariadb() ? fmt::format("SELECT BINLOG_GTID_POS({}, 4)", oldest)
                                           : "SELECT @@global.gtid_purged",
                      call);
  return row ? Result<GtidSet>(GtidSet::parse(row->text())) : fail(row.error());
}

}  // namespace

Result<ServerState> ServerState::read(Session& session, Call& call) {
  constexpr auto doing = "read the server's settings";
  Result<Answers> rows = session.ask(doing, settings_query, call);
  // SHOW would cut it short.
  Result<Answer> gtids =
      rows ? session.ask_one(doing,
                             session.is_mariadb() ? "SELECT @@global.gtid_binlog_state"
                                                  : "SELECT @@global.gtid_executed",
                             call)
           : fail(rows.error());
  if (!gtids) {
    return fail(gtids.error());
  }
  ServerState state{.settings = {{"executed", gtids->text()}}};
  for (Answer& row : *rows) {
    std::string& value = state.settings[row.text()];
    value = row.text();
  }
  return state;
}

std::string ServerState::identity() const {
  return settings.contains("server_uuid") ? settings.at("server_uuid")
                                          : "server_id " + (*this)["server_id"];
}

GtidSet ServerState::executed() const {
  const bool has_gtids = !settings.contains("gtid_mode") || settings.at("gtid_mode") == "ON";
  return GtidSet::parse(has_gtids ? (*this)["executed"] : "");
}

Result<Binlogs> Binlogs::read(Session& session, Call& call) {
  Result<Answers> rows = session.ask("list the binlog's files", "SHOW BINARY LOGS", call);
  if (!rows) {
    return fail(rows.error());
  }
  Binlogs binlogs;
  for (Answer& row : *rows) {
    binlogs.ends.push_back({.file = row.text(), .offset = row.number()});
  }
  return binlogs;
}

std::uint64_t Binlogs::bytes_after(const Place& place) const {
  std::uint64_t bytes = 0;
  for (const Place& end : ends) {
    if (end > place) {
      bytes += end.offset - (end.file == place.file ? place.offset : 0);
    }
  }
  return bytes;
}

Result<Place> read_head(Session& session, Call& call) {
  const bool is_new = !session.is_mariadb() && session.version() >= 80200;
  Result<Answer> row = session.ask_one(
      "find the end of the binlog", is_new ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", call);
  if (!row) {
    return fail(row.error());
  }
  return Place{.file = row->text(), .offset = row->number()};
}

Result<Position> read_present(Session& session, Call& call) {
  const Result<Place> head = read_head(session, call);
  if (!head) {
    return fail(head.error());
  }
  if (!session.is_mariadb()) {
    const Result<ServerState> server = ServerState::read(session, call);
    return server ? Result<Position>({.place = *head, .gtids = server->executed()})
                  : fail(server.error());
  }
  Result<Answer> gtids = session.ask_one(
      "find the binlog's GTIDs",
      fmt::format("SELECT BINLOG_GTID_POS({}, {})", literal(head->file), head->offset), call);
  return gtids ? Result<Position>({.place = *head, .gtids = GtidSet::parse(gtids->text())})
               : fail(gtids.error());
}

Result<Position> find_again(const Position& position, const std::string& identity,
                            const ServerState& server, Link& link, Call& call) {
  constexpr std::uint64_t greatest_offset = 0xFFFFFFFF;
  const Result<Binlogs> binlogs = Binlogs::read(link.control, call);
  if (!binlogs) {
    return fail(binlogs.error());
  }
  const Place& place = position.place;
  const bool is_same = identity == server.identity();
  const auto file = std::ranges::find(binlogs->ends, place.file, &Place::file);
  const bool is_purged =
      !binlogs->ends.empty() && file == binlogs->ends.end() && place < binlogs->ends.front();
  if (is_same && !is_purged && (file == binlogs->ends.end() || *file < place)) {
    return fail(lasting_error(
        fmt::format(
            "this is another server, or its binlog was reset or restored: it ends before {}",
            place.text()),
        {"Correct `url` if it is wrong.", start_over_hint(link.options)}));
  }
  if (is_same && !is_purged && place.offset <= greatest_offset) {
    return position;
  }
  const bool shares_history =
      !position.gtids.empty() && position.gtids.is_within(server.executed());
  const Result<GtidSet> purged =
      shares_history ? read_purged(*binlogs, link.control, call) : GtidSet();
  if (!purged || (shares_history && position.gtids.has_passed(*purged))) {
    return purged ? Result<Position>({.gtids = position.gtids}) : fail(purged.error());
  }
  if (is_same || shares_history) {
    return fail(lasting_error(
        fmt::format("the binlog at {} has been purged, so changes are missing", place.text()),
        {start_over_hint(link.options)}));
  }
  return fail(lasting_error(
      fmt::format(
          "this is another server: it is {}, not {}, and no GTIDs show that it has all before {}",
          server.identity(), identity, position.text()),
      {"Correct `url` if it is wrong. A replica must have caught up.",
       start_over_hint(link.options)}));
}

std::string start_over_hint(const Options& options) {
  return fmt::format("To copy the tables again, run `sinkd reset {} --yes`.", options.job);
}

}  // namespace sinkd::mysql
