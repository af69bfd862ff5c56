#include "core/store/schema.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace sinkd {
namespace {

/// Entry N takes the database from version N to N + 1. A released entry never changes.
constexpr std::array migrations{R"(
  CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE pauses (name TEXT PRIMARY KEY);
  CREATE TABLE scaling (
    cluster TEXT PRIMARY KEY, configured INTEGER NOT NULL, replicas INTEGER NOT NULL);
  CREATE TABLE witnesses (progress_key TEXT PRIMARY KEY, generation INTEGER NOT NULL);

  CREATE TABLE sink_records (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL,
    cluster TEXT NOT NULL, progress_key TEXT NOT NULL, source_connection TEXT,
    destination_connection TEXT, status TEXT NOT NULL, last_status_change_at TEXT NOT NULL,
    replica_id TEXT, error TEXT, details TEXT, failing_since TEXT, last_error TEXT,
    next_retry_at TEXT, hydrated INTEGER NOT NULL, messages_staged INTEGER NOT NULL,
    messages_committed INTEGER NOT NULL, bytes_staged INTEGER NOT NULL,
    bytes_committed INTEGER NOT NULL, lag_bytes INTEGER NOT NULL, lost_bytes INTEGER NOT NULL,
    last_commit_at TEXT);

  CREATE TABLE sink_status_history (
    occurred_at TEXT NOT NULL, sink_id TEXT NOT NULL, status TEXT NOT NULL, error TEXT,
    details TEXT, replica_id TEXT, name TEXT NOT NULL, seq INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE INDEX history_by_sink ON sink_status_history (sink_id);
  CREATE INDEX history_by_time ON sink_status_history (occurred_at);

  CREATE TABLE rejected_records (
    occurred_at TEXT NOT NULL, name TEXT NOT NULL, position TEXT NOT NULL, reason TEXT NOT NULL,
    table_name TEXT, key TEXT, record_id TEXT NOT NULL, UNIQUE (name, record_id));

  CREATE VIEW sinks AS
    SELECT id, name, type, cluster FROM sink_records WHERE status <> 'dropped';
  CREATE VIEW objects AS SELECT id, name, 'sink' AS type FROM sinks;
  CREATE VIEW sink_statuses AS
    SELECT id, name, type, last_status_change_at, status, error, details, replica_id,
           failing_since, last_error, next_retry_at
    FROM sink_records WHERE status <> 'dropped';
  CREATE VIEW sink_statistics AS
    SELECT id, replica_id, messages_staged, messages_committed, bytes_staged, bytes_committed,
           name, lag_bytes, last_commit_at, lost_bytes
    FROM sink_records WHERE status <> 'dropped';
  CREATE VIEW hydration_statuses AS
    SELECT id AS object_id, replica_id, hydrated FROM sink_records WHERE status <> 'dropped';
)",
                                R"(
  ALTER TABLE sink_records ADD COLUMN destination_place TEXT;

  CREATE TABLE stream_runs (
    number INTEGER PRIMARY KEY, name TEXT NOT NULL, run_id TEXT, current INTEGER NOT NULL,
    type TEXT NOT NULL, cluster TEXT NOT NULL, progress_key TEXT NOT NULL, source_connection TEXT,
    destination_connection TEXT, destination_place TEXT, mode TEXT NOT NULL,
    elapsed_ms_limit INTEGER NOT NULL, events_limit INTEGER NOT NULL, definition TEXT,
    fresh INTEGER NOT NULL, state TEXT NOT NULL, last_state_change_at TEXT NOT NULL, error TEXT,
    details TEXT, failing_since TEXT, replica_id TEXT, started_at TEXT, ended_at TEXT,
    elapsed_ms INTEGER NOT NULL, hydrated INTEGER NOT NULL, lag_bytes INTEGER NOT NULL,
    terminal INTEGER NOT NULL, success INTEGER NOT NULL, events INTEGER NOT NULL);
  CREATE INDEX runs_by_name ON stream_runs (name);
  CREATE TABLE stream_run_tables (
    number INTEGER NOT NULL, table_name TEXT NOT NULL, rows INTEGER NOT NULL,
    bytes INTEGER NOT NULL, rows_estimated INTEGER, PRIMARY KEY (number, table_name));

  CREATE TABLE stream_status_history (
    occurred_at TEXT NOT NULL, name TEXT NOT NULL, run_id TEXT, state TEXT NOT NULL, error TEXT,
    details TEXT, seq INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE INDEX stream_history_by_name ON stream_status_history (name);
  CREATE INDEX stream_history_by_time ON stream_status_history (occurred_at);

  CREATE VIEW stream_statuses AS
    SELECT name, run_id, state, terminal, success, error, details, events, started_at, ended_at,
           mode, type, cluster, replica_id, last_state_change_at, failing_since, elapsed_ms
    FROM stream_runs WHERE current;
  CREATE VIEW stream_statistics AS
    SELECT name, run_id, table_name, rows, rows_estimated, bytes, lag_bytes
    FROM stream_runs JOIN stream_run_tables USING (number) WHERE current;
)"};

Result<> migrate(Database& database, std::size_t version) {
  // Readers never block the daemon, and a commit survives kill -9 without a sync of its own.
  database.script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
      "PRAGMA journal_size_limit = 4194304");
  if (version == migrations.size()) {
    return database.outcome();
  }
  const Result<> migrated = database.transaction([&] {
    for (; version < migrations.size(); ++version) {
      database.script(migrations.at(version));
    }
    database.script(fmt::format("PRAGMA user_version = {}", version));
  });
  database.checkpoint();
  return migrated ? database.outcome() : migrated;
}

Result<> prepare(Database& database, Database::Access access) {
  const Relation answer = database.run("PRAGMA user_version");
  if (access == Database::Access::write) {
    database.inspect();
  }
  if (Result<> read = database.outcome(); !read) {
    return read;
  }
  const auto version = static_cast<std::size_t>(std::get<std::int64_t>(answer.rows.at(0).at(0)));
  if (version > migrations.size()) {
    return fail({.system = "sqlite",
                 .cause = fmt::format("it has format version {}, which is newer than this "
                                      "release's version {}",
                                      version, migrations.size()),
                 .hints = {"Run the newer release of sinkd that wrote it."}});
  }
  if (access == Database::Access::read) {
    if (version == migrations.size()) {
      return {};
    }
    // Until a daemon of this release has run here, a reader migrates a copy.
    database.move_into_memory();
  }
  return migrate(database, version);
}

}  // namespace

std::filesystem::path state_database_path(const std::filesystem::path& state_dir) {
  return state_dir / "sinkd.db";
}

Result<Database> open_state_database(const std::filesystem::path& state_dir,
                                     Database::Access access) {
  const std::filesystem::path file = state_database_path(state_dir);
  Result<Database> database = Database::open(file, access);
  const Result<> prepared = database ? prepare(*database, access) : fail(database.error());
  if (prepared) {
    return database;
  }
  if (database) {
    database->leave_untouched();
  }
  Error error = prepared.error();
  error.cause = fmt::format("cannot open {}: {}", file.string(), error.cause);
  if (error.hints.empty()) {
    error.hints = {"Check the state folder's permissions and free space."};
  }
  return fail(std::move(error));
}

}  // namespace sinkd
