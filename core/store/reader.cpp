#include "core/store/reader.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/store/schema.hpp"
#include "core/store/store.hpp"
#include "core/store/stream_store.hpp"

namespace sinkd {
namespace {

/// Temporary views hide the stored ones, and show what the next daemon will record.
void show_live_sinks_as_paused(Database& database) {
  const SinkState died{.hints = {std::string(hint_for(Pause::daemon_died))}};
  database.script(fmt::format(R"(
      CREATE TEMP VIEW orphans AS
        SELECT *, '{}' AS pause, strftime('%Y-%m-%d %H:%M:%f+00') AS now
        FROM main.sink_statuses WHERE replica_id IS NOT NULL;
      CREATE TEMP VIEW sink_statuses AS
        SELECT * FROM main.sink_statuses WHERE replica_id IS NULL
        UNION ALL
        SELECT id, name, type, now, 'paused', NULL, pause, NULL, failing_since, last_error, NULL
        FROM orphans;
      CREATE TEMP VIEW sink_status_history AS
        SELECT * FROM main.sink_status_history
        UNION ALL
        SELECT now, id, 'paused', NULL, pause, replica_id, name,
               (SELECT max(seq) FROM main.sink_status_history) + row_number() OVER ()
        FROM orphans;)",
                              details_text(died).value_or("")));
}

void show_running_streams_as_paused(Database& database) {
  const std::optional<StreamState> died =
      cut_off({.phase = Phase::running}, {.by = Agent::crash}, WallTime());
  database.script(fmt::format(R"(
      CREATE TEMP VIEW orphaned_runs AS
        SELECT *, '{}' AS pause, strftime('%Y-%m-%d %H:%M:%f+00') AS now
        FROM main.stream_statuses WHERE state = 'RUNNING';
      CREATE TEMP VIEW stream_statuses AS
        SELECT * FROM main.stream_statuses WHERE state <> 'RUNNING'
        UNION ALL
        SELECT name, run_id, 'PAUSED', 0, 0, NULL, pause, events, started_at, NULL, mode, type,
               cluster, NULL, now, NULL, elapsed_ms
        FROM orphaned_runs;
      CREATE TEMP VIEW stream_status_history AS
        SELECT * FROM main.stream_status_history
        UNION ALL
        SELECT now, name, run_id, 'PAUSED', NULL, pause,
               (SELECT max(seq) FROM main.stream_status_history) + row_number() OVER ()
        FROM orphaned_runs;)",
                              details_text(died.value_or(StreamState{})).value_or("")));
}

/// A view in one schema cannot read another, so mz_internal gets copies of what the query names.
void add_materialize_names(Database& database, const std::string& sql) {
  database.script(R"(
      CREATE TEMP VIEW mz_sinks AS SELECT * FROM sinks;
      CREATE TEMP VIEW mz_objects AS SELECT * FROM objects;)");
  database.script("ATTACH ':memory:' AS mz_internal");
  for (const char* relation :
       {"sink_statuses", "sink_status_history", "sink_statistics", "hydration_statuses"}) {
    if (strcasestr(sql.c_str(), fmt::format("mz_{}", relation).c_str()) != nullptr) {
      database.script(
          fmt::format("CREATE TABLE mz_internal.mz_{0} AS SELECT * FROM {0}", relation));
    }
  }
}

Result<Relation> answer(Database& database, std::string_view sql, const SqlRow& parameters = {}) {
  Relation relation = database.run(sql, parameters);
  if (const Result<> ran = database.outcome(); !ran) {
    return fail(ran.error());
  }
  return relation;
}

}  // namespace

Result<Remembered> Reader::remembered() const {
  std::error_code unreadable;
  if (!std::filesystem::exists(state_database_path(state_dir_), unreadable) && !unreadable) {
    return Remembered{};
  }
  Result<Database> database = connect();
  return database ? load_state(*database) : fail(database.error());
}

Result<Relation> Reader::history(const std::optional<std::string>& name,
                                 std::optional<WallTime> since) const {
  Result<Database> database = connect();
  if (!database) {
    return fail(database.error());
  }
  return answer(*database,
                "SELECT * FROM sink_status_history "
                "WHERE (?1 IS NULL OR name = ?1) AND occurred_at >= ?2 ORDER BY seq",
                {name ? SqlValue(*name) : SqlValue(), since ? time_text(*since) : ""});
}

Result<std::optional<StreamRecord>> Reader::run(const std::string& id) const {
  Result<Database> database = connect();
  std::optional<StreamRecord> record = database ? load_run(*database, id) : std::nullopt;
  const Result<> read = database ? database->outcome() : fail(database.error());
  if (!read) {
    return fail(read.error());
  }
  return record;
}

Result<Relation> Reader::stream_history(const std::string& name,
                                        const std::optional<std::string>& run_id,
                                        std::optional<WallTime> since) const {
  Result<Database> database = connect();
  if (!database) {
    return fail(database.error());
  }
  // READY has no run, and belongs to the one that follows it.
  return answer(*database, R"(
      SELECT occurred_at, name, run_id, state, error, details, seq FROM (
        SELECT *, lead(run_id) OVER (ORDER BY seq) AS next_run
        FROM stream_status_history WHERE name = ?1)
      WHERE (?2 IS NULL OR coalesce(run_id, next_run, '') = ?2) AND occurred_at >= ?3
      ORDER BY seq)",
                {name, run_id ? SqlValue(*run_id) : SqlValue(), since ? time_text(*since) : ""});
}

Result<Relation> Reader::query(const std::string& sql) const {
  Result<Database> database = connect();
  if (!database) {
    return fail(database.error());
  }
  add_materialize_names(*database, sql);
  database->allow_only_queries();
  return answer(*database, sql);
}

Result<Database> Reader::connect() const {
  Result<Database> database = open_state_database(state_dir_, Database::Access::read);
  if (database && daemon_ == DaemonIs::down) {
    show_live_sinks_as_paused(*database);
    show_running_streams_as_paused(*database);
  }
  return database;
}

}  // namespace sinkd
