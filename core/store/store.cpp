#include "core/store/store.hpp"

#include "core/store/fields.hpp"
#include "core/store/retention.hpp"
#include "core/store/stream_store.hpp"

namespace sinkd {
namespace {

// These two follow the order of the table's columns.
SqlRow row_of(const SinkRecord& sink) {
  const SinkState& state = sink.state;
  return {integer(sink.number),
          sink.id(),
          sink.name,
          sink.type,
          sink.cluster,
          sink.footprint.progress_key,
          text_or_null(sink.footprint.source_connection),
          text_or_null(sink.footprint.destination_connection),
          std::string(name_of(state.status)),
          time_text(state.since),
          text_or_null(state.replica),
          text_or_null(state.error),
          details(state),
          time_or_null(state.failing_since),
          text_or_null(state.last_error),
          time_or_null(sink.next_retry_at),
          flag(sink.hydrated),
          integer(sink.staged.messages),
          integer(sink.committed.messages),
          integer(sink.staged.bytes),
          integer(sink.committed.bytes),
          integer(sink.lag_bytes),
          integer(sink.lost_bytes),
          time_or_null(sink.last_commit_at),
          text_or_null(sink.footprint.destination_place)};
}

SinkRecord sink_in(Fields row) {
  SinkRecord sink;
  sink.number = row.number();
  row.text();  // The id follows from the number.
  sink.name = row.text();
  sink.type = row.text();
  sink.cluster = row.text();
  sink.footprint.progress_key = row.text();
  sink.footprint.source_connection = row.text();
  sink.footprint.destination_connection = row.text();
  sink.state.status = status_named(row.text()).value_or(Status::created);
  sink.state.since = row.time().value_or(WallTime());
  sink.state.replica = row.text();
  sink.state.error = row.text();
  read_details(row.text(), sink.state);
  sink.state.failing_since = row.time();
  sink.state.last_error = row.text();
  sink.next_retry_at = row.time();
  sink.hydrated = row.number() != 0;
  sink.staged.messages = row.number();
  sink.committed.messages = row.number();
  sink.staged.bytes = row.number();
  sink.committed.bytes = row.number();
  sink.lag_bytes = row.number();
  sink.lost_bytes = row.number();
  sink.last_commit_at = row.time();
  sink.footprint.destination_place = row.text();
  return sink;
}

Intent load_intent(Database& database) {
  Intent intent;
  for (const SqlRow& row : database.run("SELECT name FROM pauses").rows) {
    intent.paused.insert(Fields(row).text());
  }
  for (const SqlRow& row : database.run("SELECT progress_key, generation FROM witnesses").rows) {
    Fields fields(row);
    const std::string progress_key = fields.text();
    intent.witnesses[progress_key] = fields.number();
  }
  for (const SqlRow& row : database.run("SELECT cluster, configured, replicas FROM scaling").rows) {
    Fields fields(row);
    Scaling& scaling = intent.scaling[fields.text()];
    scaling.configured = static_cast<int>(fields.number());
    scaling.replicas = static_cast<int>(fields.number());
  }
  return intent;
}

void save_intent(Database& database, const Intent& intent) {
  database.script("DELETE FROM pauses; DELETE FROM scaling; DELETE FROM witnesses");
  for (const std::string& name : intent.paused) {
    database.run("INSERT INTO pauses VALUES (?)", {name});
  }
  for (const auto& [cluster, scaling] : intent.scaling) {
    database.run("INSERT INTO scaling VALUES (?, ?, ?)",
                 {cluster, integer(scaling.configured), integer(scaling.replicas)});
  }
  for (const auto& [progress_key, generation] : intent.witnesses) {
    database.run("INSERT INTO witnesses VALUES (?, ?)", {progress_key, integer(generation)});
  }
}

void save(Database& database, const Changes& changes) {
  if (changes.node) {
    database.run("REPLACE INTO settings VALUES ('node', ?)", {*changes.node});
  }
  if (changes.intent) {
    save_intent(database, *changes.intent);
  }
  for (const auto& [number, sink] : changes.sinks) {
    database.run(
        "REPLACE INTO sink_records VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        row_of(sink));
  }
  for (const auto& [sink_id, name, state] : changes.transitions) {
    database.run("INSERT INTO sink_status_history VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
                 {time_text(state.since), sink_id, std::string(name_of(state.status)),
                  text_or_null(state.error), details(state), text_or_null(state.replica), name});
  }
  save_streams(database, changes);
  for (const Rejection& rejection : changes.rejections) {
    database.run(
        "INSERT OR IGNORE INTO rejected_records VALUES (?, ?, ?, ?, ?, ?, ?)",
        {time_text(rejection.occurred_at), rejection.name, rejection.position, rejection.reason,
         text_or_null(rejection.table), text_or_null(rejection.key), rejection.record_id});
  }
}

}  // namespace

Result<Remembered> load_state(Database& database) {
  Remembered state{.intent = load_intent(database), .streams = load_last_runs(database)};
  for (const SqlRow& row : database.run("SELECT value FROM settings WHERE name = 'node'").rows) {
    state.node = Fields(row).text();
  }
  for (const SqlRow& row : database.run("SELECT * FROM sink_records ORDER BY number").rows) {
    state.sinks.push_back(sink_in(Fields(row)));
  }
  if (const Result<> read = database.outcome(); !read) {
    return fail(read.error());
  }
  return state;
}

Result<Saved> save_changes(Database& database, const Changes& changes) {
  Saved saved;
  const Result<> committed = database.transaction([&] {
    save(database, changes);
    saved.more_to_forget = changes.forget_before && forget_some(database, *changes.forget_before);
  });
  return committed ? Result<Saved>(saved) : fail(committed.error());
}

}  // namespace sinkd
