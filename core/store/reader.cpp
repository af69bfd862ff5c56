#include "core/store/reader.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/store/schema.hpp"
#include "core/store/store.hpp"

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
  }
  return database;
}

}  // namespace sinkd
