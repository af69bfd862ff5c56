#include "connectors/postgres/destination/link.hpp"

#include <fmt/core.h>

namespace sinkd::postgres::into {
namespace {

/// The target's triggers expect the usual search path. The job probes well within the idle
/// time-out, so only a frozen one meets it. Changes look their rows up by key.
constexpr auto session_settings = R"(
  RESET search_path; RESET default_transaction_read_only; RESET synchronous_commit;
  SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off';
  SET default_transaction_isolation = 'read committed'; SET xmloption = content;
  SET array_nulls = on; SET random_page_cost = 1; SET client_connection_check_interval = '1s';
  SET idle_in_transaction_session_timeout = '30s'; SET lock_timeout = {})";

constexpr auto working_query = R"(
  SELECT FROM pg_stat_activity WHERE pid = {} AND state = 'active'
  AND (wait_event_type IS NULL OR wait_event_type NOT IN ('Lock', 'Client', 'Timeout'))
  AND wait_event IS DISTINCT FROM 'SyncRep')";

/// Asks through another session, once half the patience is gone.
class Watcher {
 public:
  Watcher(Server server, int pid) : server_(std::move(server)), pid_(pid) {}

  void operator()(std::string_view doing, Call& call) {
    if (call.remaining() > call.patience() / 2 || std::chrono::steady_clock::now() < due_) {
      return;
    }
    Call brief(call.remaining() / 2, call.stop_token());
    Result<Session> session = Session::connect(server_, Session::Kind::sql, brief);
    const Result<Answers> working =
        session ? session->ask("watch", fmt::format(working_query, pid_), brief) : Answers();
    if (working && !working->empty()) {
      call.moved(fmt::format("waiting for the server to {}", doing));
    }
    due_ = std::chrono::steady_clock::now() + call.patience() / 8;
  }

 private:
  Server server_;
  int pid_;
  Instant due_;
};

}  // namespace

Result<Session> connect_to_write(const Server& server, Call& call) {
  Result<Session> session = Session::connect(server, Session::Kind::sql, call);
  // So that the server names a lock as the cause, before the call gives up.
  const Duration lock_timeout =
      std::clamp<Duration>(call.patience() * 3 / 4, Duration(1), std::chrono::hours(1));
  const Result<> ready =
      session ? session->run("set up the connection",
                             fmt::format(session_settings, lock_timeout.count()), call)
              : fail(session.error());
  if (!ready) {
    return fail(ready.error());
  }
  session->watch(Watcher(server, session->pid()));
  return session;
}

}  // namespace sinkd::postgres::into
