#include "core/store/stream_store.hpp"

#include "core/store/fields.hpp"

namespace sinkd {
namespace {

// These two follow the order of the table's columns. Its last three follow from the others.
SqlRow row_of(const StreamRecord& run) {
  const StreamState& state = run.state;
  return {integer(run.number),
          run.name,
          text_or_null(run.run_id),
          flag(run.current),
          run.type,
          run.cluster,
          run.footprint.progress_key,
          text_or_null(run.footprint.source_connection),
          text_or_null(run.footprint.destination_connection),
          text_or_null(run.footprint.destination_place),
          std::string(name_of(run.mode)),
          integer(run.limits.elapsed_time.count()),
          integer(run.limits.events),
          text_or_null(run.definition),
          flag(run.fresh),
          std::string(name_of(state.phase)),
          time_text(state.since),
          text_or_null(state.error),
          details(state),
          time_or_null(state.failing_since),
          text_or_null(run.replica),
          time_or_null(run.started_at),
          time_or_null(run.ended_at),
          integer(run.elapsed.count()),
          flag(run.hydrated),
          integer(run.lag_bytes),
          flag(is_terminal(state.phase)),
          flag(is_success(state.phase)),
          integer(events_in(run.tally))};
}

StreamRecord run_in(Fields row) {
  StreamRecord run;
  run.number = row.number();
  run.name = row.text();
  run.run_id = row.text();
  run.current = row.number() != 0;
  run.type = row.text();
  run.cluster = row.text();
  run.footprint = {.progress_key = row.text(),
                   .source_connection = row.text(),
                   .destination_connection = row.text(),
                   .destination_place = row.text()};
  run.mode = row.text() == name_of(Mode::load) ? Mode::load : Mode::cdc;
  run.limits = {.elapsed_time = Duration(row.number()), .events = row.number()};
  run.definition = row.text();
  run.fresh = row.number() != 0;
  run.state.phase = phase_named(row.text()).value_or(Phase::ready);
  run.state.since = row.time().value_or(WallTime());
  run.state.error = row.text();
  read_details(row.text(), run.state);
  run.state.failing_since = row.time();
  run.replica = row.text();
  run.started_at = row.time();
  run.ended_at = row.time();
  run.elapsed = Duration(row.number());
  run.hydrated = row.number() != 0;
  run.lag_bytes = row.number();
  return run;
}

void load_tables(Database& database, StreamRecord& run) {
  const Relation tables = database.run(
      "SELECT table_name, rows, bytes, rows_estimated IS NOT NULL, rows_estimated "
      "FROM stream_run_tables WHERE number = ?",
      {integer(run.number)});
  for (const SqlRow& row : tables.rows) {
    Fields fields(row);
    const std::string table = fields.text();
    run.tally[table] = {.messages = fields.number(), .bytes = fields.number()};
    if (fields.number() != 0) {
      run.rows_estimated[table] = fields.number();
    }
  }
}

std::vector<StreamRecord> load_runs(Database& database, const std::string& condition,
                                    const SqlRow& parameters = {}) {
  std::vector<StreamRecord> runs;
  for (const SqlRow& row :
       database.run("SELECT * FROM stream_runs WHERE " + condition, parameters).rows) {
    load_tables(database, runs.emplace_back(run_in(Fields(row))));
  }
  return runs;
}

void save_run(Database& database, const StreamRecord& run) {
  database.run(
      "REPLACE INTO stream_runs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
      row_of(run));
  for (const auto& [table, volume] : run.tally) {
    const auto estimate = run.rows_estimated.find(table);
    database.run("REPLACE INTO stream_run_tables VALUES (?, ?, ?, ?, ?)",
                 {integer(run.number), table, integer(volume.messages), integer(volume.bytes),
                  estimate == run.rows_estimated.end() ? SqlValue() : integer(estimate->second)});
  }
}

}  // namespace

std::vector<StreamRecord> load_last_runs(Database& database) {
  // It hops from name to name in the index, where GROUP BY would read every run.
  return load_runs(database, R"(number IN (
      WITH RECURSIVE streams (name) AS (
        SELECT min(name) FROM stream_runs
        UNION ALL
        SELECT (SELECT min(name) FROM stream_runs WHERE name > streams.name)
        FROM streams WHERE name IS NOT NULL)
      SELECT (SELECT max(number) FROM stream_runs WHERE name = streams.name) FROM streams)
      ORDER BY name)");
}

std::optional<StreamRecord> load_run(Database& database, const std::string& id) {
  const std::vector<StreamRecord> runs =
      load_runs(database, "run_id = ? ORDER BY number DESC LIMIT 1", {id});
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

void save_streams(Database& database, const Changes& changes) {
  for (const auto& [number, run] : changes.streams) {
    save_run(database, run);
  }
  for (const auto& [name, run_id, state] : changes.stream_transitions) {
    database.run("INSERT INTO stream_status_history VALUES (?, ?, ?, ?, ?, ?, NULL)",
                 {time_text(state.since), name, text_or_null(run_id),
                  std::string(name_of(state.phase)), text_or_null(state.error), details(state)});
  }
}

}  // namespace sinkd
