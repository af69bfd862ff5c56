#include "connectors/postgres/slot.hpp"

#include <fmt/core.h>

#include <thread>

#include "connectors/postgres/errors.hpp"
#include "connectors/postgres/quoting.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration look_interval{100};

constexpr auto slot_query = R"(
  SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn() END,
         slot_name IS NOT NULL, database = current_database(),
         plugin = 'pgoutput', temporary, confirmed_flush_lsn, restart_lsn, active_pid,
         wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
         wal_status = 'unreserved'
  FROM (SELECT) one LEFT JOIN pg_replication_slots s ON slot_name = {})";

/// The log is sent only as far as it is flushed. Taking a transaction id ends in a commit record,
/// which has the rest flushed soon.
constexpr auto head_query = R"(
  SELECT head, CASE WHEN head > pg_current_wal_flush_lsn() THEN pg_current_xact_id() END
  FROM pg_current_wal_insert_lsn() head)";

constexpr auto eviction_query = R"(
  SELECT pg_terminate_backend(pid)
  FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid
  WHERE slot_name IN ({}, {}) AND usename = session_user
    AND application_name = current_setting('application_name'))";

}  // namespace

Result<SlotState> SlotState::read(Session& session, const std::string& name, Call& call) {
  Result<Answer> row = session.ask_one(fmt::format("look at the slot '{}'", name),
                                       fmt::format(slot_query, literal(name)), call);
  if (!row) {
    return fail(row.error());
  }
  return SlotState{.head = row->lsn(),
                   .exists = row->flag(),
                   .in_this_database = row->flag(),
                   .of_pgoutput = row->flag(),
                   .temporary = row->flag(),
                   .confirmed = row->lsn(),
                   .restart = row->lsn(),
                   .user_pid = row->number(),
                   .lost = row->flag(),
                   .endangered = row->flag()};
}

void SlotState::warn(const std::string& name, Health& health) const {
  if (endangered) {
    health.warnings.push_back(
        fmt::format("the slot '{}' is further behind than `max_slot_wal_keep_size` allows, and the "
                    "next checkpoint may invalidate it",
                    name));
  }
}

Error slot_in_use(const std::string& name, int pid) {
  return passing_error(
      fmt::format("the slot '{}' is in use by the server's process {}", name, pid),
      {"Stop the program that is reading it: `pg_stat_replication` shows where that runs. A "
       "connection whose client has vanished ends after `wal_sender_timeout`."});
}

Result<> evict_predecessor(Session& session, const std::array<std::string, 2>& slots, Call& call) {
  return session.run(fmt::format("take the slot '{}' over", slots[0]),
                     fmt::format(eviction_query, literal(slots[0]), literal(slots[1])), call);
}

Result<> drop_slot(Session& session, const std::string& name, Call& call, Reach reach) {
  const std::string doing = fmt::format("drop the slot '{}'", name);
  const Instant deadline = Clock::now() + std::min(slot_release_time, call.remaining() / 2);
  while (true) {
    const Result<SlotState> slot = SlotState::read(session, name, call);
    if (!slot || !slot->exists) {
      return slot ? Result<>() : fail(slot.error());
    }
    if (!slot->in_this_database && reach == Reach::this_database) {
      return fail(lasting_error(fmt::format("the slot '{}' belongs to another database", name),
                                {"Give the job another name, or the connection an `id_prefix`."}));
    }
    if (slot->user_pid == 0) {
      return session.run(doing, fmt::format("SELECT pg_drop_replication_slot({})", literal(name)),
                         call);
    }
    if (Clock::now() >= deadline) {
      return fail(slot_in_use(name, slot->user_pid));
    }
    // Its maker waits on a lock, and so would not notice that we were killed.
    if (slot->confirmed == 0) {
      const std::string sql = fmt::format("SELECT pg_terminate_backend({})", slot->user_pid);
      if (Result<> ended = session.run(doing, sql, call); !ended) {
        return ended;
      }
    }
    std::this_thread::sleep_for(Duration(20));
  }
}

Result<Lsn> note_head(Session& session, Call& call) {
  Result<Answer> row = session.ask_one("find the end of the log", head_query, call);
  return row ? Result<Lsn>(row->lsn()) : fail(row.error());
}

Result<SlotMaker> SlotMaker::start(const Server& server, Session& control, const std::string& name,
                                   Purpose purpose, SlotPatience& patience, Call& call) {
  if (const Result<> dropped = drop_slot(control, name, call); !dropped) {
    return fail(dropped.error());
  }
  Result<Session> session = Session::connect(server, Session::Kind::replication, call);
  if (!session) {
    return fail(session.error());
  }
  const std::string doing = fmt::format("create the slot '{}'", name);
  const std::string command =
      fmt::format("CREATE_REPLICATION_SLOT {} {}", identifier(name),
                  purpose == Purpose::snapshot ? "TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT"
                                               : "LOGICAL pgoutput NOEXPORT_SNAPSHOT");
  Result<> sent = session->run(doing, "SET lock_timeout = 0", call);
  sent = sent ? session->send(doing, command, call) : sent;
  if (!sent) {
    return fail(sent.error());
  }
  return SlotMaker(std::move(*session), patience);
}

Result<std::optional<SlotMaker::Made>> SlotMaker::poll(Session& control, Call& call) {
  if (!session_.answered()) {
    const Result<> looked = look_for_blockers(control, call);
    return looked ? Result<std::optional<Made>>() : fail(looked.error());
  }
  Result<Answers> rows = session_.answers(call);
  if (!rows) {
    return fail(rows.error());
  }
  *patience_ = {};
  Answer& row = rows->at(0);
  row.text();
  return Made{.start = row.lsn(), .snapshot = row.text()};
}

Result<> SlotMaker::look_for_blockers(Session& control, Call& call) {
  if (Clock::now() < looked_at_ + look_interval) {
    return {};
  }
  Result<Answer> row = control.ask_one(
      "see what the new slot waits for",
      fmt::format("SELECT pg_current_wal_flush_lsn(), (pg_blocking_pids({}))[1]", session_.pid()),
      call);
  if (!row) {
    return fail(row.error());
  }
  looked_at_ = Clock::now();
  const Lsn head = row->lsn();
  if (const std::optional<std::string> blocker = row->nullable_text()) {
    horizon_ = head;
    explained_at_ = looked_at_;
    activity_ = *blocker == "0" ? "waiting for a prepared transaction to end"
                                : fmt::format(
                                      "waiting for the transaction of the server's process "
                                      "{} to end",
                                      *blocker);
    if (const Duration limit = call.patience() * patience_->factor;
        looked_at_ - began_at_ > limit) {
      patience_->factor *= 2;
      return fail(passing_error(
          fmt::format("a new slot has been {} for {}", activity_, duration_text(limit)),
          {"A slot, and so a snapshot, needs every transaction that is writing to end. "
           "`pg_stat_activity` and `pg_prepared_xacts` show them.",
           "The next attempt waits twice as long. If such transactions are usual, raise "
           "`stall_after`."}));
    }
  } else if (looked_at_ - explained_at_ > call.patience()) {
    return fail(too_slow(
        fmt::format("the server has not made a slot within {}", duration_text(call.patience()))));
  }
  return {};
}

}  // namespace sinkd::postgres
