#include "core/store/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/store/schema.hpp"
#include "core/store/store.hpp"
#include "core/store/stream_store.hpp"

namespace sinkd {
namespace {

constexpr std::int64_t no_limit = -1;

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
      CREATE TEMP VIEW presumed_sink_status_history AS
        SELECT now AS occurred_at, id AS sink_id, 'paused', NULL, pause, replica_id, name,
               (SELECT max(seq) FROM main.sink_status_history)
                 + row_number() OVER (ORDER BY name) AS seq
        FROM orphans;
      CREATE TEMP VIEW sink_status_history AS
        SELECT * FROM main.sink_status_history
        UNION ALL
        SELECT * FROM presumed_sink_status_history;)",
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
      CREATE TEMP VIEW presumed_stream_status_history AS
        SELECT now AS occurred_at, name, run_id, 'PAUSED', NULL, pause,
               (SELECT max(seq) FROM main.stream_status_history) + row_number() OVER () AS seq
        FROM orphaned_runs;
      CREATE TEMP VIEW stream_status_history AS
        SELECT * FROM main.stream_status_history
        UNION ALL
        SELECT * FROM presumed_stream_status_history;)",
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

// These choose a job's rows for `Reader::rows_in`. Each can go backwards through an index, and
// stop at the limit.
constexpr std::string_view of_sink = "sink_id IN (SELECT id FROM sink_records WHERE name = ?4)";
constexpr std::string_view of_stream = "name = ?4";
// READY has no run, and belongs to the one that follows it. A run's rows are next to each other, so
// the search ends at the run before.
constexpr std::string_view of_run = R"(
    name = ?4
    AND coalesce(run_id, (SELECT run_id FROM main.stream_status_history
                          WHERE name = ?4 AND seq > entry.seq ORDER BY seq LIMIT 1), '') = ?5)";
constexpr std::string_view end_of_run_before = R"(
    SELECT seq FROM (
      SELECT seq, run_id FROM main.stream_status_history
      WHERE name = ?4 AND seq > ?1 AND seq <= (
        SELECT seq FROM main.stream_status_history
        WHERE name = ?4 AND seq > ?1 AND coalesce(run_id, '') = ?5 ORDER BY seq DESC LIMIT 1)
      ORDER BY seq DESC LIMIT ?3)
    WHERE run_id <> ?5 LIMIT 1)";

}  // namespace

struct Reader::Selection {
  std::string_view history;
  std::string_view condition = "true";
  std::string_view after = "NULL";  ///< A query for a seq that all the rows come after.
  SqlRow parameters;                ///< From ?4 on. The range is in ?1 to ?3.
};

Result<Remembered> Reader::remembered() const {
  std::error_code unreadable;
  if (!std::filesystem::exists(state_database_path(state_dir_), unreadable) && !unreadable) {
    return Remembered{};
  }
  Result<Database> database = connect();
  return database ? load_state(*database) : fail(database.error());
}

Result<Relation> Reader::history(const std::optional<std::string>& name,
                                 const HistoryRange& range) const {
  Selection selection{.history = "sink_status_history"};
  if (name) {
    selection.condition = of_sink;
    selection.parameters.emplace_back(*name);
  }
  return rows_in(selection, range);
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
                                        const HistoryRange& range) const {
  Selection selection{
      .history = "stream_status_history", .condition = of_stream, .parameters = {name}};
  if (run_id) {
    selection.condition = of_run;
    selection.after = end_of_run_before;
    selection.parameters.emplace_back(*run_id);
  }
  return rows_in(selection, range);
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

Result<Relation> Reader::rows_in(const Selection& selection, const HistoryRange& range) const {
  Result<Database> database = connect();
  if (!database) {
    return fail(database.error());
  }
  // Each "+" keeps SQLite from an index that would have it read the whole history.
  std::string rows = fmt::format(R"(
      SELECT * FROM main.{0} AS entry WHERE {1} AND +occurred_at >= ?2 AND seq > max(
        ?1, coalesce(({2}), 0),
        iif(?2 = '', 0, (SELECT min(+seq) - 1 FROM main.{0} WHERE occurred_at >= ?2)))
      ORDER BY seq {3} LIMIT ?3)",
                                 selection.history, selection.condition, selection.after,
                                 range.oldest ? "ASC" : "DESC");
  if (daemon_ == DaemonIs::down) {
    rows = fmt::format(R"(
        SELECT * FROM ({}) UNION ALL
        SELECT * FROM presumed_{} AS entry WHERE {} AND occurred_at >= ?2 AND seq > ?1
        ORDER BY seq DESC LIMIT ?3)",
                       rows, selection.history, selection.condition);
  }
  SqlRow parameters{range.after_seq, range.since ? time_text(*range.since) : "",
                    range.oldest.value_or(range.newest.value_or(no_limit))};
  parameters.insert(parameters.end(), selection.parameters.begin(), selection.parameters.end());
  Result<Relation> history = answer(*database, rows, parameters);
  if (history && !range.oldest) {
    std::ranges::reverse(history->rows);
  }
  return history;
}

Result<Database> Reader::connect() const {
  Result<Database> database = open_state_database(state_dir_, Database::Access::read);
  if (!database) {
    return database;
  }
  // Or else a large sort could fill the disk.
  database->script("PRAGMA temp_store = MEMORY");
  if (daemon_ == DaemonIs::down) {
    show_live_sinks_as_paused(*database);
    show_running_streams_as_paused(*database);
  }
  return database;
}

}  // namespace sinkd
