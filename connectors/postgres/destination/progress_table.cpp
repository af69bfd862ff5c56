#include "connectors/postgres/destination/progress_table.hpp"

#include "connectors/postgres/destination/settings.hpp"
#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr int format_version = 1;
constexpr std::string_view made_prefix = "_made/";
constexpr std::string_view division_by_zero = "22012";

constexpr auto places_query = R"(
  SELECT nspname, c.oid IS NOT NULL, has_table_privilege(c.oid, 'SELECT'),
    has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'UPDATE')
      AND has_table_privilege(c.oid, 'DELETE'),
    pg_has_role(relowner, 'USAGE'), has_schema_privilege(n.oid, 'CREATE')
  FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = {}
  WHERE has_schema_privilege(n.oid, 'USAGE') AND nspname <> 'information_schema'
    AND NOT starts_with(nspname, 'pg_')
  ORDER BY nspname <> 'public', nspname <> {}, nspname)";

constexpr auto definition = R"(
  CREATE TABLE IF NOT EXISTS {} (job text COLLATE "C", key text COLLATE "C", value text NOT NULL,
                                 PRIMARY KEY (job, key)) WITH (fillfactor = 50);)";

constexpr std::string_view upserting =
    "ON CONFLICT (job, key) DO UPDATE SET value = excluded.value";

/// Names a server process for good, unlike its pid alone.
constexpr std::string_view writer_sql = "pid || ' ' || extract(epoch FROM backend_start)";

struct Place {
  std::string schema;
  bool has_table = false;
  bool readable = false;
  bool writable = false;
  bool owned = false;
  bool may_create = false;
  bool has_job = false;

  /// An owner that has lost its rights must not take that for a lack of progress.
  [[nodiscard]] int rank() const {
    if (has_table) {
      return (has_job ? 8 : 0) + (owned || (readable && writable) ? 4 : 1);
    }
    return may_create ? 2 : 0;
  }
};

std::string table_in(const std::string& schema) {
  return sql({.schema = schema, .name = std::string(progress_table_name)});
}

Result<std::vector<Place>> read_places(Session& session, const std::string& job,
                                       const std::string& data_schema, Call& call) {
  constexpr auto doing = "look for the progress";
  Result<Answers> rows = session.ask(
      doing, fmt::format(places_query, literal(progress_table_name), literal(data_schema)), call);
  if (!rows) {
    return fail(rows.error());
  }
  std::vector<Place> places;
  for (Answer& row : *rows) {
    Place place{.schema = row.text(),
                .has_table = row.flag(),
                .readable = row.flag(),
                .writable = row.flag(),
                .owned = row.flag(),
                .may_create = row.flag()};
    if (place.readable) {
      const Result<Answers> entry =
          session.ask(doing,
                      fmt::format("SELECT FROM {} WHERE job = {} AND left(key, 1) <> '_' LIMIT 1",
                                  table_in(place.schema), literal(job)),
                      call);
      if (!entry) {
        return fail(entry.error());
      }
      place.has_job = !entry->empty();
    }
    places.push_back(std::move(place));
  }
  return places;
}

}  // namespace

Result<ProgressTable> ProgressTable::read(Session& session, std::string job,
                                          const std::string& data_schema, Call& call) {
  ProgressTable it;
  it.job_ = std::move(job);
  Result<> read = it.locate(session, data_schema, call);
  read = read && it.exists_ ? it.load(session, call) : read;
  return read ? Result<ProgressTable>(std::move(it)) : fail(read.error());
}

Result<> ProgressTable::locate(Session& session, const std::string& data_schema, Call& call) {
  const Result<std::vector<Place>> places = read_places(session, job_, data_schema, call);
  Result<Answer> database =
      places ? session.ask_one("look for the progress",
                               "SELECT has_database_privilege(current_database(), 'CREATE'), "
                               "pg_is_in_recovery(), current_user",
                               call)
             : fail(places.error());
  if (!database) {
    return fail(database.error());
  }
  const bool may_create_schemas = database->flag();
  const bool is_standby = database->flag();
  const std::string user = identifier(database->text());
  const auto best = std::ranges::max_element(*places, {}, &Place::rank);
  const Place place = best == places->end() ? Place() : *best;
  needs_schema_ = place.rank() < 2 && may_create_schemas;
  schema_ = needs_schema_ ? data_schema : place.schema;
  if (needs_schema_ && std::ranges::count(*places, data_schema, &Place::schema) > 0) {
    schema_ = "sinkd";
  }
  exists_ = !needs_schema_ && (place.readable || place.owned);
  if (is_standby) {
    unusable_ = not_a_primary();
  } else if (!needs_schema_ && place.has_table && !(place.readable && place.writable)) {
    unusable_ = lasting_error(
        fmt::format("permission denied for {}, which holds the progress", table()),
        {fmt::format("Run: GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO {};", table(), user)});
  } else if (!needs_schema_ && place.rank() == 0) {
    unusable_ = lasting_error(
        fmt::format("permission denied: there is no schema in which {} may create the table {}",
                    user, progress_table_name),
        {fmt::format("Run: GRANT USAGE, CREATE ON SCHEMA {} TO {};", identifier(data_schema),
                     user)});
  }
  return {};
}

Result<> ProgressTable::load(Session& session, Call& call) {
  Result<Answers> rows = session.ask(
      "read the progress",
      fmt::format("SELECT key, value FROM {} WHERE job = {}", table(), literal(job_)), call);
  if (!rows) {
    return fail(rows.error());
  }
  Progress entries;
  for (Answer& row : *rows) {
    std::string key = row.text();
    entries[std::move(key)] = row.text();
  }
  if (const auto format = entries.find("_format");
      format != entries.end() && format->second != std::to_string(format_version)) {
    return fail(sql::unknown_layout(lasting_error, table(), job_, format->second));
  }
  made_ = section(entries, made_prefix);
  std::erase_if(entries, [](const auto& entry) { return entry.first.starts_with('_'); });
  progress_ = std::move(entries);
  return {};
}

Result<> ProgressTable::usable() const {
  return unusable_ ? fail(*unusable_) : Result<>();
}

/// All in one message, so that a client that freezes is never left holding the lock on its row.
Result<> ProgressTable::claim(Session& session, Call& call) {
  if (unusable_) {
    return usable();
  }
  std::string statements;
  if (!exists_) {
    statements = creation_lock;
    statements += needs_schema_ ? "CREATE SCHEMA IF NOT EXISTS " + identifier(schema_) + ';' : "";
    statements += fmt::format(definition, table());
  }
  statements += ending_the_writer();
  statements += fmt::format(
      "INSERT INTO {0} VALUES ({1}, '_format', '{2}') ON CONFLICT DO NOTHING;"
      "INSERT INTO {0} SELECT {1}, '_writer', {3} FROM pg_stat_activity "
      "WHERE pid = pg_backend_pid() {4} RETURNING value",
      table(), literal(job_), format_version, writer_sql, upserting);
  Result<Answer> writer = session.ask_one("shut out earlier writers", statements, call);
  if (!writer) {
    return fail(writer.error());
  }
  writer_ = writer->text();
  return load(session, call);
}

Result<> ProgressTable::release(Session& session, Call& call) const {
  if (!exists_) {
    return {};
  }
  return session.run(
      "remove the progress",
      ending_the_writer() + fmt::format("DELETE FROM {} WHERE job = {}", table(), literal(job_)),
      call);
}

/// The division fails, and with it the transaction, unless the claim is still this session's.
Result<> ProgressTable::commit(Session& session, const Delta& delta, Call& call) {
  merge_delta(uncommitted_, delta);
  Names rows;
  Names removed;
  for (const auto& [key, value] : std::exchange(uncommitted_, {})) {
    if (value) {
      rows.push_back(fmt::format("({}, {}, {})", literal(job_), literal(key), literal(*value)));
    } else {
      removed.push_back(key);
    }
  }
  std::string statements = session.in_transaction() ? "" : "BEGIN;";
  statements += fmt::format("SELECT 1 / count(*) FROM ({} FOR UPDATE) claim;", claim_row());
  if (!rows.empty()) {
    statements += fmt::format("INSERT INTO {} VALUES {} {};", table(), joined(rows), upserting);
  }
  if (!removed.empty()) {
    statements += fmt::format("DELETE FROM {} WHERE job = {} AND key = ANY ({});", table(),
                              literal(job_), text_array(removed));
  }
  const Result<> committed = session.run("commit", statements + "COMMIT", call);
  const bool shut_out =
      session.sqlstate() == division_by_zero || session.sqlstate() == undefined_table;
  return shut_out ? fail(fenced()) : committed;
}

Result<> ProgressTable::verify(Session& session, Call& call) const {
  const Result<Answers> claim = session.ask("look at the progress", claim_row(), call);
  if (claim ? claim->empty() : session.sqlstate() == undefined_table) {
    return fail(fenced());
  }
  return claim ? Result<>() : fail(claim.error());
}

void ProgressTable::note_made(const Delta& delta) {
  apply_delta(made_, delta);
  merge_delta(uncommitted_, delta, made_prefix);
}

std::string ProgressTable::table() const {
  return table_in(schema_);
}

/// A frozen writer keeps its locks. One of another role is left to the idle time-out.
std::string ProgressTable::ending_the_writer() const {
  return fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN {} ON value = {} "
      "WHERE job = {} AND key = '_writer' AND pg_has_role(usesysid, 'USAGE');",
      table(), writer_sql, literal(job_));
}

std::string ProgressTable::claim_row() const {
  return fmt::format("SELECT FROM {} WHERE job = {} AND key = '_writer' AND value = {}", table(),
                     literal(job_), literal(writer_));
}

Error ProgressTable::fenced() const {
  return passing_error(fmt::format(
      "this writer has been fenced: another has taken over '{}', or its rows in {} are gone", job_,
      table()));
}

}  // namespace sinkd::postgres::into
