#include "connectors/postgres/prerequisites.hpp"

#include <fmt/format.h>

#include <ranges>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/quoting.hpp"
#include "connectors/postgres/server_state.hpp"
#include "connectors/postgres/shape.hpp"
#include "connectors/postgres/slot.hpp"
#include "connectors/postgres/surprises.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto settings_query = R"(
  WITH others AS (SELECT FROM pg_replication_slots WHERE slot_name NOT IN ({0}) AND NOT temporary),
       ours AS (SELECT coalesce(active_pid, 0) pid FROM pg_replication_slots WHERE slot_name IN ({0}))
  SELECT pg_is_in_recovery(), current_setting('wal_level'),
         current_setting('max_replication_slots'), (SELECT count(*) FROM others),
         current_setting('max_wal_senders'),
         (SELECT count(*) FROM pg_stat_replication
          WHERE state IS DISTINCT FROM 'startup' AND pid NOT IN (SELECT pid FROM ours)),
         (SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = session_user),
         has_database_privilege(current_database(), 'CREATE'),
         (SELECT setting FROM pg_settings WHERE name = 'output_plugin_libraries'),
         current_setting('max_slot_wal_keep_size') = '-1',
         nullif(current_setting('idle_replication_slot_timeout', true), '0'),
         current_setting('server_encoding'))";

struct Settings {
  struct Room {
    int limit = 0;
    int used = 0;  ///< By others than the connection's jobs.
  };

  bool standby = false;
  std::string wal_level;
  Room slots;
  Room senders;
  bool may_replicate = false;
  bool may_create = false;
  std::optional<std::string> plugins;
  bool unbounded_wal = false;
  std::optional<std::string> idle_timeout;
  std::string encoding;
};

Result<Settings> read_settings(const InUse& in_use, Session& session, Call& call) {
  Names slots;
  std::ranges::transform(std::views::keys(in_use.slots), std::back_inserter(slots), literal);
  Result<Answer> row = session.ask_one("read the server's settings",
                                       fmt::format(settings_query, fmt::join(slots, ",")), call);
  if (!row) {
    return fail(row.error());
  }
  return Settings{.standby = row->flag(),
                  .wal_level = row->text(),
                  .slots = {.limit = row->number(), .used = row->number()},
                  .senders = {.limit = row->number(), .used = row->number()},
                  .may_replicate = row->flag(),
                  .may_create = row->flag(),
                  .plugins = row->nullable_text(),
                  .unbounded_wal = row->flag(),
                  .idle_timeout = row->nullable_text(),
                  .encoding = row->text()};
}

std::vector<std::string> set_and_restart(std::string_view setting, const std::string& value) {
  return {fmt::format("Run: ALTER SYSTEM SET {} = {};", setting, value),
          "Then restart the server."};
}

Errors shortages(const Settings& settings, int jobs) {
  Errors errors;
  for (const auto& [setting, room] : {std::pair("max_replication_slots", settings.slots),
                                      std::pair("max_wal_senders", settings.senders)}) {
    if (const int needed = room.used + jobs + 1; needed > room.limit) {
      errors.push_back(
          lasting_error(fmt::format("{} is {}, of which others use {}, and sinkd needs {}: one for "
                                    "each job, and one for copying",
                                    setting, room.limit, room.used, jobs + 1),
                        set_and_restart(setting, std::to_string(std::max(needed, 10)))));
    }
  }
  return errors;
}

Errors server_problems(const Settings& settings) {
  Errors problems;
  if (settings.wal_level != "logical") {
    problems.push_back(
        lasting_error(fmt::format("wal_level is {}, and must be logical", settings.wal_level),
                      set_and_restart("wal_level", "logical")));
  }

  if (settings.plugins && !settings.plugins->contains("pgoutput")) {
    problems.push_back(lasting_error(
        "output_plugin_libraries does not allow pgoutput",
        {fmt::format("Run: ALTER SYSTEM SET output_plugin_libraries = {}{}pgoutput; SELECT "
                     "pg_reload_conf();",
                     *settings.plugins, settings.plugins->empty() ? "" : ", ")}));
  }
  return problems;
}

/// Tried and not looked up, since hosted services grant the right in ways of their own.
Errors replication_problems(const Options& options, const Settings& settings,
                            const std::string& user, Call& call) {
  const Result<ServerState> server = ServerState::read(options.server, call);
  if (server) {
    return {};
  }
  Error error = server.error();
  if (!settings.may_replicate) {
    error.hints = {fmt::format("Run: ALTER ROLE {} REPLICATION;", identifier(user))};
  }
  return {error};
}

Errors publication_problems(const Options& options, const Settings& settings,
                            const Survey& survey) {
  if (survey.publication) {
    return survey.publication->problems();
  }
  if (!options.own_publication) {
    return {lasting_error(
        fmt::format("the publication '{}' does not exist in the database '{}'", options.publication,
                    survey.database),
        {"Correct `publication`: the catalog `pg_publication` lists those that do."})};
  }
  if (!settings.may_create) {
    return {lasting_error(fmt::format("the role '{}' may not create a publication", survey.user),
                          {fmt::format("Run: GRANT CREATE ON DATABASE {} TO {};",
                                       identifier(survey.database), identifier(survey.user))})};
  }
  return {};
}

Errors slot_problems(const Options& options, const SlotState& slot) {
  if (options.own_slot || (slot.in_this_database && slot.of_pgoutput && !slot.lost)) {
    return {};
  }
  std::string_view what = "is not a pgoutput slot of this database";
  if (!slot.exists || slot.lost) {
    what = slot.lost ? "has been invalidated" : "does not exist";
  }
  return {lasting_error(fmt::format("the replication slot '{}' {}", options.slot, what),
                        {"Correct `slot`: the view `pg_replication_slots` lists them. Without that "
                         "key, sinkd makes its own."})};
}

Findings server_warnings(const Settings& settings, int version) {
  Findings warnings;
  if (settings.unbounded_wal) {
    warnings.push_back(
        warning("max_slot_wal_keep_size is -1, so a job that stays down can fill the server's disk",
                {"To give up the slot instead, set a limit such as: ALTER SYSTEM SET "
                 "max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();"}));
  }
  if (settings.idle_timeout) {
    warnings.push_back(warning(fmt::format(
        "idle_replication_slot_timeout is {}, so a longer outage costs the job its slot",
        *settings.idle_timeout)));
  }
  for (const int mended : {14'0019, 15'0014, 16'0010, 17'0006}) {
    if (version / 1'0000 == mended / 1'0000 && version < mended) {
      warnings.push_back(warning(
          fmt::format("version {}.{} can lose changes that race with DDL", version / 1'0000,
                      version % 1'0000),
          {fmt::format("Update the server to {}.{} or later.", mended / 1'0000, mended % 1'0000)}));
    }
  }
  if (settings.encoding == "SQL_ASCII") {
    warnings.push_back(
        warning("the database's encoding is SQL_ASCII, so its text is taken to be "
                "UTF-8, and bytes that are not become U+FFFD"));
  }
  return warnings;
}

Finding partitions_warning(const TableFacts& table) {
  return warning(
      fmt::format("a new partition of {} does not inherit REPLICA IDENTITY FULL, and stalls the "
                  "job until it has it{}",
                  table.full_name(),
                  table.primary_key.empty() ? "; meanwhile UPDATE and DELETE fail on it" : ""),
      {"Set it in the transaction that creates the partition."});
}

}  // namespace

Result<Prerequisites> Prerequisites::inspect(const Options& options, Session& session, Call& call) {
  const Result<Settings> settings = read_settings(*options.in_use, session, call);
  if (settings && settings->standby) {
    return fail(not_a_primary());
  }
  const Result<SlotState> slot =
      settings ? SlotState::read(session, options.slot, call) : fail(settings.error());
  const Result<Survey> survey = slot ? Survey::take(session, options, call) : fail(slot.error());
  if (!survey) {
    return fail(survey.error());
  }

  Prerequisites found{.problems = server_problems(*settings),
                      .warnings = server_warnings(*settings, survey->version)};
  for (const Error& shortage :
       shortages(*settings, static_cast<int>(options.in_use->slots.size()))) {
    // A job that has its slot lacks only what another copy would need.
    if (slot->exists) {
      found.warnings.push_back(warning(shortage.cause, shortage.hints));
    } else {
      found.problems.push_back(shortage);
    }
  }
  if (settings->senders.used < settings->senders.limit) {
    append(found.problems, replication_problems(options, *settings, survey->user, call));
  }
  append(found.problems, slot_problems(options, *slot));
  append(found.problems, publication_problems(options, *settings, *survey));
  append(found.problems, missing_tables(*survey, options));
  for (const TableFacts& table : survey->catalog.tables) {
    const Errors problems = entry_problems(table, *survey, options);
    append(found.problems, problems);
    if (table.partitioned() && table.full_identity) {
      found.warnings.push_back(partitions_warning(table));
    }
    if (problems.empty()) {
      const Names key = key_of(table, options.choice_for(table.schema, table.name));
      const Tracked tracked{.record = {.schema = table.schema, .name = table.name, .key = key},
                            .facts = table};
      found.tables.push_back(
          Shape::of(relation_of(table, *survey), tracked, {}, options, survey->database).table);
    }
  }
  for (const std::string& surprise : surprises(*survey, options)) {
    found.warnings.push_back(warning(surprise));
  }
  return found;
}

}  // namespace sinkd::postgres
