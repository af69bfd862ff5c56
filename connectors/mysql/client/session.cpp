#include "connectors/mysql/client/session.hpp"

#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <poll.h>
#include <sys/socket.h>

#include "core/model/text.hpp"

namespace sinkd::mysql {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Duration longest_poll = 50ms;

/// Values come unconverted, as they do in the binlog.
constexpr auto common_settings = R"(
  SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1,
    character_set_results = NULL, sql_select_limit = 18446744073709551615, sql_big_selects = 1,
    sql_safe_updates = 0, completion_type = 0, max_sort_length = 4096, lock_wait_timeout = 2,
    net_write_timeout = 3600, wait_timeout = 86400, )";
constexpr auto mariadb_settings = "max_statement_time = 0";
constexpr auto mysql_settings = "max_execution_time = 0, information_schema_stats_expiry = 0";

constexpr auto working_query = R"(
  SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = {} AND COMMAND = 'Query'
  AND coalesce(STATE, '') NOT REGEXP 'Waiting|to net|to client|from net|from client|User lock')";

bool may_pass(unsigned number) {
  static const std::vector<unsigned> transient{
      1021, 1037, 1038, 1040, 1041, 1047, 1053, 1114, 1135, 1158, 1159, 1160, 1161, 1180,
      1203, 1205, 1206, 1213, 1226, 1290, 1317, 1412, 1637, 1836, 1927, 3,    4031};
  return std::ranges::count(transient, number) > 0 || (number >= 2000 && number < 3000);
}

Names hints_for(unsigned number) {
  switch (number) {
    case 1045:
    case 1698:
      return {"Check the user in `url`, and `password`. The account may also require TLS."};
    case 1049:
      return {"Create the database, or correct `url`."};
    case 1290:
    case 1836:
      return {"Point `url` at a server that takes writes."};
    case 1792:
      return {"A load runs read-only."};
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
      return {"Check that the server is running, and that `url` is right."};
    case CR_SSL_CONNECTION_ERROR:
      return {"Check `tls`, and that the certificate names the host in `url`."};
    default:
      return errors::is_denial(number) ? Names{"`sinkd check` prints the GRANT to run."} : Names();
  }
}

void set_options(MYSQL* handle, const Server& server) {
  const unsigned no = 0;
  const std::size_t largest_packet = 1 << 30;
  const unsigned protocol = server.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  mysql_optionsv(handle, MYSQL_OPT_NONBLOCK, nullptr);
  mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &no);
  mysql_optionsv(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &largest_packet);
  mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "sinkd");
  const auto offers_tls = static_cast<my_bool>(server.tls != Server::Tls::disabled);
  const auto verifies = static_cast<my_bool>(server.tls == Server::Tls::verified);
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &offers_tls);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
  for (const auto& [option, file] : {std::pair(MYSQL_OPT_SSL_CA, server.ca),
                                     {MYSQL_OPT_SSL_CERT, server.cert},
                                     {MYSQL_OPT_SSL_KEY, server.key}}) {
    if (!file.empty() && offers_tls != 0) {
      mysql_optionsv(handle, option, file.c_str());
    }
  }
}

}  // namespace

bool errors::is_denial(unsigned number) {
  return number == 1044 || number == 1142 || number == 1143 || number == 1227 || number == 1370;
}

/// The library's calls are coroutines, which refer to all this until they end.
struct Session::Wire {
  enum class Step : std::uint8_t { idle, connecting, asking, fetching };

  explicit Wire(Server where) : server(std::move(where)) {
    static const int initialized = mysql_library_init(0, nullptr, nullptr);
    handle = initialized == 0 ? mysql_init(nullptr) : nullptr;
    if (handle == nullptr) {
      throw std::bad_alloc();
    }
  }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  /// Without the shutdown, the library would read all the rest of a result.
  ~Wire() {
    if (step != Step::idle) {
      ::shutdown(mysql_get_socket(handle), SHUT_RDWR);
    }
    while (awaited != 0) {
      resume(MYSQL_WAIT_TIMEOUT);
    }
    mysql_free_result(result);
    mysql_close(handle);
  }

  void resume(int events) {
    MYSQL* connected = nullptr;
    if (step == Step::connecting) {
      awaited = mysql_real_connect_cont(&connected, handle, events);
    } else if (step == Step::asking) {
      awaited = mysql_real_query_cont(&outcome, handle, events);
    } else {
      awaited = mysql_fetch_row_cont(&row, result, events);
    }
  }

  /// Which of the awaited events have come.
  [[nodiscard]] int poll(Duration longest) const {
    const auto pick = [](int flags, int from, int to) { return (flags & from) != 0 ? to : 0; };
    pollfd socket{.fd = mysql_get_socket(handle),
                  .events = static_cast<short>(pick(awaited, MYSQL_WAIT_READ, POLLIN) |
                                               pick(awaited, MYSQL_WAIT_WRITE, POLLOUT))};
    return ::poll(&socket, 1, static_cast<int>(longest.count())) > 0 ? awaited & ~MYSQL_WAIT_TIMEOUT
                                                                     : 0;
  }

  /// Whether the step under way has ended.
  bool advance() {
    if (const int events = awaited == 0 ? 0 : poll(0ms); events != 0) {
      quiet_since.reset();
      resume(events);
    }
    return awaited == 0;
  }

  Server server;
  MYSQL* handle = nullptr;
  Step step = Step::idle;
  int awaited = 0;
  std::string doing;
  std::string statement;
  int outcome = 0;
  MYSQL_RES* result = nullptr;
  MYSQL_ROW row = nullptr;
  std::vector<Field> tuple;
  std::optional<Instant> quiet_since;
  Instant inquired_at;
  bool inquires = true;
};

Session::Session(std::unique_ptr<Wire> wire) : wire_(std::move(wire)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Result<Session> Session::connect(const Server& server, Call& call) {
  Session session(std::make_unique<Wire>(server));
  Result<> ready = session.log_in(call);
  if (!ready) {
    return fail(ready.error());
  }
  if (session.version() < (session.is_mariadb() ? 100500 : 80017)) {
    return fail(lasting_error(
        fmt::format("the server has the version {}", mysql_get_server_info(session.handle())),
        {"sinkd needs MySQL 8.0.17 or MariaDB 10.5, or a later one."}));
  }
  session.wire_->inquires = false;
  ready = session.run_all(
      "set up the connection",
      {std::string(common_settings) + (session.is_mariadb() ? mariadb_settings : mysql_settings),
       "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"},
      call);
  session.wire_->inquires = true;
  return ready ? Result<Session>(std::move(session)) : fail(ready.error());
}

Result<> Session::log_in(Call& call) {
  Wire& wire = *wire_;
  const Server& to = wire.server;
  set_options(wire.handle, to);
  wire.doing = "connect to " + to.address();
  wire.step = Wire::Step::connecting;
  MYSQL* connected = nullptr;
  wire.awaited = mysql_real_connect_start(
      &connected, wire.handle, to.socket.empty() ? to.host.c_str() : "localhost", to.user.c_str(),
      to.password.c_str(), to.database.c_str(), to.port,
      to.socket.empty() ? nullptr : to.socket.c_str(), CLIENT_FOUND_ROWS);
  while (!wire.advance()) {
    if (call.over()) {
      return fail(too_slow(fmt::format("cannot {}: it does not answer", wire.doing)));
    }
    wait(longest_poll);
  }
  wire.step = Wire::Step::idle;
  if (error_number() != 0) {
    return fail(failure());
  }
  // With TLS, the library leaves the socket blocking.
  const int socket = mysql_get_socket(wire.handle);
  ::fcntl(socket, F_SETFL, ::fcntl(socket, F_GETFL) | O_NONBLOCK);
  if (to.tls >= Server::Tls::required && mysql_get_ssl_cipher(wire.handle) == nullptr) {
    return fail(lasting_error(fmt::format("cannot {}: the server has no TLS", wire.doing),
                              {"Give it a certificate, or set `ssl-mode=preferred` in `url`."}));
  }
  return {};
}

void Session::send(std::string_view doing, std::string sql) {
  Wire& wire = *wire_;
  mysql_free_result(std::exchange(wire.result, nullptr));
  wire.doing = doing;
  wire.statement = std::move(sql);
  wire.step = Wire::Step::asking;
  wire.quiet_since.reset();
  wire.awaited = mysql_real_query_start(&wire.outcome, wire.handle, wire.statement.data(),
                                        wire.statement.size());
}

Result<Session::Fetched> Session::fetch(Call& call) {
  using enum Wire::Step;
  Wire& wire = *wire_;
  if (wire.step == fetching && wire.awaited == 0) {
    wire.awaited = mysql_fetch_row_start(&wire.row, wire.result);
  }
  if (!wire.advance()) {
    const Result<> borne = bear_silence(call);
    return borne ? Result<Fetched>(Fetched::nothing_yet) : fail(borne.error());
  }
  if (wire.step == asking) {
    std::string().swap(wire.statement);
    wire.result = wire.outcome == 0 ? mysql_use_result(wire.handle) : nullptr;
    if (wire.result != nullptr) {
      wire.step = fetching;
      wire.tuple.resize(mysql_num_fields(wire.result));
      return fetch(call);
    }
  } else if (wire.step == fetching && wire.row != nullptr) {
    const unsigned long* const sizes = mysql_fetch_lengths(wire.result);
    for (std::size_t column = 0; column < wire.tuple.size(); ++column) {
      const char* const value = wire.row[column];
      wire.tuple[column] = value == nullptr ? Field() : std::string_view(value, sizes[column]);
    }
    return Fetched::row;
  }
  wire.step = idle;
  return error_number() == 0 ? Result<Fetched>(Fetched::end) : fail(failure());
}

/// A sort or an index takes its time, and only another connection can tell that from a dead link.
Result<> Session::bear_silence(Call& call) {
  Wire& wire = *wire_;
  const Instant now = Clock::now();
  wire.quiet_since = wire.quiet_since.value_or(now);
  const Duration third = call.patience() / 3;
  if (wire.inquires && now - std::max(*wire.quiet_since, wire.inquired_at) > third) {
    Call glance(third, call.stop_token());
    Result<Session> other = connect(wire.server, glance);
    if (other) {
      other->wire_->inquires = false;
      const auto working =
          other->ask("look at a slow statement",
                     fmt::format(working_query, mysql_thread_id(wire.handle)), glance);
      if (working && !working->empty()) {
        wire.quiet_since.reset();
        call.moved("waiting for the server to " + wire.doing);
      }
    }
    wire.inquired_at = Clock::now();
  }
  if (wire.quiet_since && now - *wire.quiet_since > call.patience()) {
    return fail(too_slow(fmt::format("cannot {}: the server has not answered for {}", wire.doing,
                                     duration_text(call.patience()))));
  }
  return {};
}

void Session::wait(Duration longest) const {
  if (wire_->awaited != 0) {
    std::ignore = wire_->poll(std::min(longest, longest_poll));
  }
}

Result<Answers> Session::ask(std::string_view doing, std::string sql, Call& call) {
  if (wire_->step != Wire::Step::idle) {
    return fail(passing_error(fmt::format("cannot {}: an earlier statement has not ended", doing)));
  }
  send(doing, std::move(sql));
  Answers answers;
  while (true) {
    const Result<Fetched> fetched = fetch(call);
    if (!fetched || fetched == Fetched::end) {
      return fetched ? Result<Answers>(std::move(answers)) : fail(fetched.error());
    }
    if (fetched == Fetched::row) {
      answers.emplace_back(tuple());
    } else if (call.over()) {
      return fail(too_slow(fmt::format("cannot {}: the server does not answer", doing)));
    } else {
      wait(call.remaining());
    }
  }
}

Result<Answer> Session::ask_one(std::string_view doing, std::string sql, Call& call) {
  Result<Answers> answers = ask(doing, std::move(sql), call);
  if (!answers) {
    return fail(answers.error());
  }
  return answers->empty() ? Answer({}) : std::move(answers->front());
}

Result<> Session::run(std::string_view doing, std::string sql, Call& call) {
  const Result<Answers> answers = ask(doing, std::move(sql), call);
  return answers ? Result<>() : fail(answers.error());
}

Result<> Session::run_all(std::string_view doing, const Names& statements, Call& call) {
  Result<> done;
  for (const std::string& statement : statements) {
    done = done ? run(doing, statement, call) : done;
  }
  return done;
}

Error Session::failure() const {
  const unsigned number = error_number();
  Error error =
      lasting_error(fmt::format("cannot {}: {}", wire_->doing, error_text()), hints_for(number));
  error.recovery = may_pass(number) ? Recovery::retry : error.recovery;
  return error;
}

void Session::hang_up() {
  wire_ = std::make_unique<Wire>(Server(wire_->server));
}

Tuple Session::tuple() const {
  return wire_->tuple;
}

std::span<const MYSQL_FIELD> Session::columns() const {
  MYSQL_RES* const result = wire_->result;
  return result == nullptr ? std::span<const MYSQL_FIELD>()
                           : std::span(mysql_fetch_fields(result), mysql_num_fields(result));
}

unsigned Session::error_number() const {
  return mysql_errno(handle());
}

std::string Session::error_text() const {
  return printable(mysql_error(handle()));
}

unsigned Session::warnings() const {
  return mysql_warning_count(handle());
}

std::uint64_t Session::rows_matched() const {
  return mysql_affected_rows(handle());
}

bool Session::is_mariadb() const {
  return mariadb_connection(handle()) != 0;
}

unsigned long Session::version() const {
  return mysql_get_server_version(handle());
}

const Server& Session::server() const {
  return wire_->server;
}

MYSQL* Session::handle() const {
  return wire_->handle;
}

}  // namespace sinkd::mysql
