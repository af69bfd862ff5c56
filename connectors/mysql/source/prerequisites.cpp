#include "connectors/mysql/source/prerequisites.hpp"

#include "connectors/mysql/binlog/dump.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto cascades_query = R"(
  SELECT CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS
  WHERE CONSTRAINT_SCHEMA = {} AND TABLE_NAME = {}
  AND (UPDATE_RULE IN ('CASCADE', 'SET NULL') OR DELETE_RULE IN ('CASCADE', 'SET NULL')))";

Result<> with_grant(Result<> outcome, Session& session, std::string_view rights, Call& call) {
  if (!outcome && errors::is_denial(session.error_number())) {
    outcome.error().hints = {grant_hint(session, rights, call)};
  }
  return outcome;
}

/// Only the stream itself tells whether the user may read it.
Result<> try_dump(Link& link, const Place& head, Call& call) {
  const auto dump = Dump::start(link.options.server, {.place = head}, 0, call);
  Result<std::string_view> event =
      dump ? std::string_view() : Result<std::string_view>(fail(dump.error()));
  while (event && event->empty() && !call.over()) {
    (*dump)->wait(call.remaining(), call.stop_token());
    event = (*dump)->next(call);
  }
  if (!event && event.error().cause.contains("denied")) {
    event.error().hints = {grant_hint(link.control, "REPLICATION SLAVE ON *.*", call)};
  }
  return event ? Result<>() : fail(event.error());
}

Findings check_rights(Link& link, Call& call) {
  const Result<Place> head = read_head(link.control, call);
  const Result<> fine = head ? try_dump(link, *head, call)
                             : with_grant(fail(head.error()), link.control,
                                          "REPLICATION CLIENT, REPLICATION SLAVE ON *.*", call);
  return fine ? Findings() : Findings{Finding::problem(fine.error())};
}

/// Locking would hold up writers, but the server tests the right before it looks for the table.
Result<> require_right_to_lock(const TableName& table, Session& session, Call& call) {
  const TableName absent{.schema = table.schema, .name = "_sinkd_no_such_table"};
  Result<> locked = session.run("lock " + name_of(table),
                                fmt::format("LOCK TABLES {} READ", identifier(absent)), call);
  constexpr unsigned denied_to_database = 1044;
  return session.error_number() == denied_to_database
             ? with_grant(locked, session,
                          fmt::format("LOCK TABLES ON {}.*", identifier(table.schema)), call)
             : Result<>();
}

void warn_of_server(const ServerState& server, Findings& findings) {
  const double seconds =
      std::max(std::strtod(server["binlog_expire_logs_seconds"].c_str(), nullptr),
               std::strtod(server["expire_logs_days"].c_str(), nullptr) * 86400);
  if (seconds > 0 && seconds < 86400) {
    findings.push_back(warning(
        fmt::format(
            "the server keeps its binlog for only {} s, and a longer outage needs a new copy",
            seconds),
        {"Run: SET GLOBAL binlog_expire_logs_seconds = 604800;"}));
  }
  if (server["read_only"] != "OFF" &&
      (server["log_slave_updates"] == "OFF" || server["log_replica_updates"] == "OFF")) {
    findings.push_back(Finding::problem(lasting_error(
        "the server is read-only, and as a replica would leave what it replicates out of its "
        "binlog",
        {"Set `log_slave_updates = ON` in its configuration file, and restart it."})));
  }
}

void warn_of_cascades(const TableName& table, const ServerState& server, Link& link,
                      Findings& findings, Call& call) {
  if (server["innodb_native_foreign_keys"] == "OFF") {
    return;
  }
  Result<Answers> keys = link.control.ask(
      "read the foreign keys",
      fmt::format(cascades_query, literal(table.schema), literal(table.name)), call);
  for (Answer& key : keys.value_or(Answers())) {
    findings.push_back(warning(fmt::format("the foreign key {} of {} cascades, and this server "
                                           "does not log the rows that a cascade changes",
                                           printable(key.text()), name_of(table)),
                               {"The destination will keep those rows as they were. Have the "
                                "application change them itself, or use MySQL 9.6 or later."}));
  }
}

}  // namespace

std::string grant_hint(Session& session, std::string_view rights, Call& call) {
  Result<Answer> row = session.ask_one("find the account", "SELECT CURRENT_USER()", call);
  const std::string account = row ? row->text() : session.server().user + "@%";
  const std::size_t at = account.rfind('@');
  return fmt::format("Run: GRANT {} TO {}@{};", rights, literal(account.substr(0, at)),
                     literal(account.substr(at + 1)));
}

Findings check_server(const ServerState& server, Link& link, Call& call) {
  if (server["log_bin"] != "ON" || !server["binlog_storage_engine"].empty()) {
    return {Finding::problem(
        lasting_error("the server writes no binlog files (`log_bin`)",
                      {"In its configuration file set `log_bin`, `server_id = 1`, `binlog_format = "
                       "ROW` and `binlog_row_metadata = FULL`, and restart it."}))};
  }
  Findings findings = check_rights(link, call);
  for (const auto& [name, needed] : {std::pair<std::string, std::string>("binlog_format", "ROW"),
                                     {"binlog_row_image", "FULL"},
                                     {"binlog_row_metadata", "FULL"},
                                     {"binlog_row_value_options", ""}}) {
    if (server[name] != needed) {
      findings.push_back(
          Finding::problem(lasting_error(fmt::format("{} is {}, and must be {}", name, server[name],
                                                     needed.empty() ? "empty" : needed),
                                         {fmt::format("Run: SET GLOBAL {} = '{}';", name, needed),
                                          "Put that in the server's configuration file too. Open "
                                          "connections keep the old value."})));
    }
  }
  warn_of_server(server, findings);
  return findings;
}

Result<Shape> require_fit(const Facts& facts, Link& link, Call& call) {
  Session& session = link.control;
  const std::string name = name_of(facts.name);
  Result<> fine;
  if (!link.options.is_load && facts.type != "BASE TABLE") {
    fine = fail(
        lasting_error(fmt::format("{} is not a plain table, but of the type {}", name, facts.type),
                      {"List it in `exclude`, or copy it with `mode: load`."}));
  } else if (!link.options.is_load && !facts.unloggable.empty()) {
    fine = fail(lasting_error(
        fmt::format("{} has a compressed column, or a time in an old format: {}", name,
                    printable(joined(facts.unloggable))),
        {fmt::format("Take COMPRESSED off it, or for a time run: ALTER TABLE {} FORCE;",
                     facts.from)}));
  } else if (!facts.type.empty()) {
    // With rights on only some columns, the catalog hides the others.
    fine = with_grant(
        session.run("read " + name, fmt::format("SELECT * FROM {} LIMIT 0", facts.from), call),
        session, "SELECT ON " + facts.from, call);
  }
  if (fine && !link.options.is_load && (!session.is_mariadb() || !facts.has_snapshots)) {
    fine = require_right_to_lock(facts.name, session, call);
  }
  return fine ? Shape::of(link, facts) : fail(fine.error());
}

Source::Checked check_source(Link& link, Call& call) {
  const Options& options = link.options;
  Source::Checked checked;
  const auto take = [&](const Result<Shape>& shape) {
    if (shape) {
      checked.tables.push_back(shape->table);
    } else {
      checked.findings.push_back(Finding::problem(shape.error()));
    }
  };
  if (options.query) {
    const Result<Facts> facts = Facts::of_query(link, *options.query, call);
    take(facts ? Shape::of(link, *facts) : fail(facts.error()));
    return checked;
  }
  const Result<ServerState> server = ServerState::read(link.control, call);
  const auto names =
      server ? list_tables(link.control, options.selection, call) : fail(server.error());
  if (!names) {
    return {.findings = {Finding::problem(names.error())}};
  }
  checked.findings = options.is_load ? Findings() : check_server(*server, link, call);
  const Errors missing = missing_tables(options.selection, *names);
  std::ranges::transform(missing, std::back_inserter(checked.findings), Finding::problem);
  if (names->empty() && missing.empty()) {
    checked.findings.push_back(
        warning("no table matches",
                {"Letter case counts, and the user sees only the tables that it has a right on."}));
    checked.findings.back().severity = options.is_load ? Severity::problem : Severity::warning;
  }
  for (const TableName& name : *names) {
    if (const auto facts = Facts::read(link.control, name, call); !facts || *facts) {
      take(facts ? require_fit(**facts, link, call) : fail(facts.error()));
    }
    if (!options.is_load) {
      warn_of_cascades(name, *server, link, checked.findings, call);
    }
  }
  return checked;
}

}  // namespace sinkd::mysql
