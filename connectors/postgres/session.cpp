#include "connectors/postgres/session.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "connectors/postgres/errors.hpp"
#include "core/model/sandbox.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

constexpr Duration wait_step{100};

/// The role or the database may have other defaults. A short wait for locks keeps our own requests
/// from holding up the application's.
constexpr auto session_settings = R"(
  SET DateStyle = ISO; SET TimeZone = UTC; SET IntervalStyle = iso_8601;
  SET extra_float_digits = 3; SET bytea_output = hex; SET lc_monetary = 'C';
  SET standard_conforming_strings = on; SET search_path = ''; SET row_security = off;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET lock_timeout = '2s';
  SET idle_session_timeout = 0; SET synchronous_commit = local; SET jit = off;
  SET default_transaction_read_only = off;)";

std::string one_line(std::string_view message) {
  std::string line;
  for (const char letter : message) {
    if (letter != '\n' && letter != '\t' && letter != ' ') {
      line += letter;
    } else if (!line.empty() && !line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

std::string hint_for_login(std::string_view message) {
  if (message.contains("password")) {
    return "Check the user in `url`, and `password`.";
  }
  if (message.contains("pg_hba.conf")) {
    return "Admit this host, user and database in pg_hba.conf, then run: SELECT pg_reload_conf();";
  }
  if (message.contains("certificate") || message.contains("SSL")) {
    return "Check `sslmode`, `sslrootcert` and the host's name in `url`.";
  }
  return "Check that the server is running, and the host, port, user and database in `url`.";
}

/// For a socket's folder, a certificate or a password file that the service cannot see.
void add_sandbox_hints(const Server& server, Error& error) {
  const Sandbox sandbox = Sandbox::of_this_process();
  for (const char* key :
       {"host", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir", "passfile"}) {
    const auto path = server.find(key);
    if (path == server.end() || !path->second.starts_with('/')) {
      continue;
    }
    if (const auto barrier = sandbox.hides(path->second)) {
      error.hints.insert(error.hints.begin(), barrier->hint());
      return;
    }
  }
}

/// libpq keeps a refused login's SQLSTATE to itself.
bool is_lasting_refusal(std::string_view message) {
  const auto signs = {"authentication failed", "no password supplied",    "pg_hba.conf",
                      "does not exist",        "not permitted to log in", "permission denied",
                      "certificate",           "does not support SSL",    "replication role"};
  return std::ranges::any_of(signs, [&](const char* sign) { return message.contains(sign); });
}

/// The connection, a conflict with another transaction, a lack of room, or the server's own state.
bool may_pass(std::string_view sqlstate) {
  const auto starts = {"08",    "25P03", "25006", "40", "53", "55P03",
                       "55006", "57",    "58",    "72", "XX"};
  return std::ranges::any_of(starts, [&](const char* it) { return sqlstate.starts_with(it); });
}

bool poll_for(int socket, short events, Duration longest) {
  pollfd entry{.fd = socket, .events = events};
  return ::poll(&entry, 1, static_cast<int>(longest.count())) > 0;
}

}  // namespace

std::optional<std::string> Answer::nullable_text() {
  const int column = column_++;
  if (PQgetisnull(result_.get(), row_, column) != 0) {
    return std::nullopt;
  }
  return PQgetvalue(result_.get(), row_, column);
}

void Chunk::Free::operator()(char* bytes) const {
  PQfreemem(bytes);
}

/// A server that waits or sorts does not notice that its client has left. Cancelling can block.
void Session::Finish::operator()(pg_conn* connection) const {
  if (PQtransactionStatus(connection) == PQTRANS_ACTIVE && PQisBusy(connection) != 0) {
    std::thread([request = PQgetCancel(connection)] {
      std::array<char, 256> ignored{};
      PQcancel(request, ignored.data(), ignored.size());
      PQfreeCancel(request);
    }).detach();
  }
  PQfinish(connection);
}

Result<Session> Session::connect(const Server& server, Kind kind, Call& call) {
  Server parameters = server;
  parameters.insert({{"fallback_application_name", "sinkd"}, {"tcp_user_timeout", "20000"}});
  parameters["client_encoding"] = "UTF8";
  parameters["replication"] = kind == Kind::replication ? "database" : "false";
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : parameters) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  Session session(PQconnectStartParams(keys.data(), values.data(), 0));
  PQsetNoticeProcessor(session.connection_.get(), [](void*, const char*) {}, nullptr);
  session.doing_ = kind == Kind::replication ? "connect for replication" : "connect";
  Result<> ready = session.log_in(call);
  ready = ready ? session.set_forms(call) : ready;
  if (!ready) {
    add_sandbox_hints(server, ready.error());
    return fail(ready.error());
  }
  return session;
}

Result<> Session::log_in(Call& call) {
  PGconn* const connection = connection_.get();
  PostgresPollingStatusType next = PGRES_POLLING_WRITING;
  while (next != PGRES_POLLING_OK) {
    if (next == PGRES_POLLING_FAILED || PQstatus(connection) == CONNECTION_BAD) {
      Error error = lost();
      error.hints = {hint_for_login(error.cause)};
      error.recovery = is_lasting_refusal(error.cause) ? Recovery::needs_operator : Recovery::retry;
      return fail(std::move(error));
    }
    if (call.over()) {
      return fail(passing_error(
          fmt::format("cannot {}: {}, port {}, did not answer within {}", doing_,
                      PQhost(connection), PQport(connection), duration_text(call.patience())),
          {hint_for_login({})}));
    }
    if (poll_for(PQsocket(connection), next == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                 wait_step)) {
      next = PQconnectPoll(connection);
    }
  }
  PQsetnonblocking(connection, 1);
  return {};
}

Result<> Session::set_forms(Call& call) {
  if (version() < 14'0000) {
    return fail(lasting_error(fmt::format("the server has version {}", version() / 1'0000),
                              {"sinkd needs PostgreSQL 14 or later."}));
  }
  std::string sql = session_settings;
  if (version() >= 17'0000) {
    sql += "SET transaction_timeout = 0;";
  }
  // Such a database may hold any bytes, and would refuse for ever to send those that are not UTF-8.
  if (PQparameterStatus(connection_.get(), "server_encoding") == std::string_view("SQL_ASCII")) {
    sql += "SET client_encoding = SQL_ASCII;";
  }
  return run("set up the connection", sql, call);
}

Result<Answers> Session::ask(std::string doing, const std::string& sql, Call& call) {
  const Result<> sent = send(std::move(doing), sql, call);
  return sent ? answers(call) : fail(sent.error());
}

Result<Answer> Session::ask_one(std::string doing, const std::string& sql, Call& call) {
  Result<Answers> rows = ask(std::move(doing), sql, call);
  if (!rows) {
    return fail(rows.error());
  }
  if (rows->empty()) {
    return fail(passing_error(fmt::format("cannot {}: the server returned no row", doing_)));
  }
  return rows->front();
}

Result<> Session::run(std::string doing, const std::string& sql, Call& call) {
  const Result<Answers> rows = ask(std::move(doing), sql, call);
  return rows ? Result<>() : fail(rows.error());
}

Result<Answers> Session::ask(std::string doing, const std::string& sql,
                             std::span<const std::string> parameters, Call& call) {
  if (const Result<> ready = prepare_to_send(std::move(doing), call); !ready) {
    return fail(ready.error());
  }
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const std::string& parameter : parameters) {
    values.push_back(parameter.data());
    sizes.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> binary(parameters.size(), 1);
  if (PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                        values.data(), sizes.data(), binary.data(), 0) == 0) {
    return fail(lost());
  }
  return answers(call);
}

Result<> Session::send(std::string doing, const std::string& sql, Call& call) {
  const Result<> ready = prepare_to_send(std::move(doing), call);
  return ready && PQsendQuery(connection_.get(), sql.c_str()) == 0 ? fail(lost()) : ready;
}

Result<> Session::prepare_to_send(std::string doing, Call& call) {
  doing_ = std::move(doing);
  // An earlier, shorter call may have given up on its answer.
  if (PQtransactionStatus(connection_.get()) == PQTRANS_ACTIVE) {
    if (const Result<Answers> late = answers(call); !late) {
      return fail(late.error());
    }
  }
  sqlstate_.clear();
  return {};
}

bool Session::answered() {
  PGconn* const connection = connection_.get();
  return PQflush(connection) < 0 || PQconsumeInput(connection) == 0 || PQisBusy(connection) == 0;
}

Result<> Session::await_result(Call& call) {
  Result<> alive;
  while (alive && PQisBusy(connection_.get()) != 0) {
    alive = exchange_bytes(call);
  }
  return alive;
}

Result<> Session::exchange_bytes(Call& call) {
  PGconn* const connection = connection_.get();
  if (call.over()) {
    return fail(too_slow(fmt::format("cannot {}: the server did not answer within {}", doing_,
                                     duration_text(call.patience()))));
  }
  const int unsent = PQflush(connection);
  const bool waits = unsent > 0 || PQisBusy(connection) != 0;
  if (waits && !poll_for(PQsocket(connection), unsent > 0 ? POLLIN | POLLOUT : POLLIN, wait_step) &&
      watcher_) {
    watcher_(doing_, call);
  }
  if (unsent < 0 || PQconsumeInput(connection) == 0) {
    return fail(lost());
  }
  return {};
}

Result<Answers> Session::answers(Call& call) {
  Result<Answers> rows;
  while (!copying_) {
    if (const Result<> ready = await_result(call); !ready) {
      return fail(rows ? ready.error() : rows.error());
    }
    const std::shared_ptr<PGresult> result(PQgetResult(connection_.get()), PQclear);
    if (!result) {
      break;
    }
    const ExecStatusType status = PQresultStatus(result.get());
    copying_ = status == PGRES_COPY_OUT || status == PGRES_COPY_IN || status == PGRES_COPY_BOTH;
    rows_changed_ = parse_number<std::uint64_t>(PQcmdTuples(result.get())).value_or(0);
    if (rows && status == PGRES_FATAL_ERROR) {
      rows = fail(refused(result.get()));
    } else if (rows && status == PGRES_TUPLES_OK) {
      rows->clear();
      for (int row = 0; row < PQntuples(result.get()); ++row) {
        rows->emplace_back(result, row);
      }
    }
  }
  return rows;
}

Result<Chunk> Session::receive(Call& call) {
  PGconn* const connection = connection_.get();
  char* bytes = nullptr;
  int size = PQgetCopyData(connection, &bytes, 1);
  if (size == 0) {
    size = PQconsumeInput(connection) == 0 ? -2 : PQgetCopyData(connection, &bytes, 1);
  }
  if (size >= 0) {
    return Chunk(bytes, static_cast<std::size_t>(size));
  }
  copying_ = false;
  const Result<Answers> outcome = size == -1 ? answers(call) : fail(lost());
  return outcome ? Result<Chunk>() : fail(outcome.error());
}

Result<> Session::reply(std::string_view bytes) {
  PGconn* const connection = connection_.get();
  if (PQputCopyData(connection, bytes.data(), static_cast<int>(bytes.size())) < 0 ||
      PQflush(connection) < 0) {
    return fail(lost());
  }
  return {};
}

Result<> Session::put(std::string_view bytes, Call& call) {
  Result<> sent = reply(bytes);
  while (sent && PQflush(connection_.get()) != 0) {
    sent = exchange_bytes(call);
  }
  return sent;
}

Result<> Session::end_copy(Call& call) {
  copying_ = false;
  const Result<Answers> outcome =
      PQputCopyEnd(connection_.get(), nullptr) == 1 ? answers(call) : fail(lost());
  return outcome ? Result<>() : fail(outcome.error());
}

int Session::socket() const {
  return PQsocket(connection_.get());
}

void Session::wait(Duration longest, const std::stop_token& stop) const {
  const int bell = ::eventfd(0, EFD_CLOEXEC);
  {
    const std::stop_callback ring(stop, [bell] { ::eventfd_write(bell, 1); });
    std::array<pollfd, 2> entries{
        {{.fd = PQsocket(connection_.get()), .events = POLLIN}, {.fd = bell, .events = POLLIN}}};
    ::poll(entries.data(), entries.size(), static_cast<int>(longest.count()));
  }
  ::close(bell);
}

int Session::version() const {
  return PQserverVersion(connection_.get());
}

int Session::pid() const {
  return PQbackendPID(connection_.get());
}

std::string Session::user() const {
  return PQuser(connection_.get());
}

std::string Session::database() const {
  return PQdb(connection_.get());
}

bool Session::in_transaction() const {
  return PQtransactionStatus(connection_.get()) != PQTRANS_IDLE;
}

Error Session::lost() const {
  return passing_error(
      fmt::format("cannot {}: {}", doing_, one_line(PQerrorMessage(connection_.get()))),
      {"Check that the server is running, and its log."});
}

Error Session::refused(const pg_result* result) {
  const auto field = [result](char code) {
    const char* const text = PQresultErrorField(result, code);
    return text == nullptr ? std::string() : one_line(text);
  };
  sqlstate_ = field(PG_DIAG_SQLSTATE);
  if (sqlstate_.empty()) {
    return lost();
  }
  Error error = passing_error(fmt::format("cannot {}: {} (SQLSTATE {})", doing_,
                                          field(PG_DIAG_MESSAGE_PRIMARY), sqlstate_));
  error.recovery = may_pass(sqlstate_) ? Recovery::retry : Recovery::needs_operator;
  violated_ = field(PG_DIAG_CONSTRAINT_NAME);
  for (const char code : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT}) {
    if (std::string text = field(code); !text.empty()) {
      error.hints.push_back(std::move(text));
    }
  }
  return error;
}

Result<std::vector<Declaration>> Session::result_columns(std::string doing, const std::string& sql,
                                                         Call& call) {
  PGconn* const connection = connection_.get();
  doing_ = std::move(doing);
  sqlstate_.clear();
  const Result<Answers> parsed =
      PQsendPrepare(connection, "", sql.c_str(), 0, nullptr) != 0 ? answers(call) : fail(lost());
  if (!parsed) {
    return fail(parsed.error());
  }
  const Result<> ready =
      PQsendDescribePrepared(connection, "") != 0 ? await_result(call) : fail(lost());
  if (!ready) {
    return fail(ready.error());
  }
  const std::shared_ptr<PGresult> result(PQgetResult(connection), PQclear);
  const Result<Answers> ended = PQresultStatus(result.get()) == PGRES_COMMAND_OK
                                    ? answers(call)
                                    : fail(refused(result.get()));
  if (!ended) {
    return fail(ended.error());
  }
  std::vector<Declaration> columns;
  columns.reserve(static_cast<std::size_t>(PQnfields(result.get())));
  for (int column = 0; column < PQnfields(result.get()); ++column) {
    columns.push_back({.name = PQfname(result.get(), column),
                       .type = PQftype(result.get(), column),
                       .modifier = PQfmod(result.get(), column)});
  }
  return columns;
}

}  // namespace sinkd::postgres
