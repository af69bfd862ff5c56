#include "connectors/postgres/gaps.hpp"

#include <fmt/format.h>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

Error gap(std::string_view what, Lsn position, Lsn head, std::string undo, std::string remedy) {
  Error error = lasting_error(fmt::format("{}; the job has delivered up to {}, and the server's "
                                          "log ends at {}",
                                          what, lsn_text(position), lsn_text(head)),
                              {std::move(undo), std::move(remedy)});
  std::erase(error.hints, "");
  return error;
}

std::string key_text(const Names& key) {
  return key.empty() ? "none" : fmt::format("({})", fmt::join(key, ", "));
}

}  // namespace

std::unexpected<Error> Gaps::of_job(std::string_view what, std::string undo) const {
  return fail(gap(what, position_, head_, std::move(undo),
                  fmt::format("Going on would lose changes. Run `sinkd reset {0} --yes` to copy "
                              "the tables again, or `sinkd reset {0} --from-now --yes` to skip to "
                              "the present.",
                              options_.job)));
}

Error Gaps::of_table(const TableRecord& record, std::string_view what, std::string undo) const {
  return gap(fmt::format("the table {} {}", record.full_name(), what), position_, head_,
             std::move(undo),
             fmt::format("Run {} to start that table over; with `--from-now`, its rows are not "
                         "copied.",
                         reset_command(options_, record)));
}

Result<> Gaps::in_server(const Bookmark& bookmark, const ServerState& server) const {
  constexpr auto put_back = "If `url` points at the wrong server or database, correct it.";
  const ServerIdentity& before = bookmark.server;
  const ServerIdentity& now = server.identity;
  if (now.system_id != before.system_id) {
    return of_job(fmt::format("this is another cluster: its system identifier is {}, not {}",
                              now.system_id, before.system_id),
                  put_back);
  }
  if (now.database != before.database) {
    return of_job(fmt::format("this is another database, or it was recreated: its oid is {}, "
                              "not {}",
                              now.database, before.database),
                  put_back);
  }
  if (now.timeline < before.timeline || !note_restoration(bookmark, server).empty()) {
    return of_job("the server has been restored from an older copy", put_back);
  }
  const auto fork = server.forks.find(before.timeline);
  if (now.timeline > before.timeline && (fork == server.forks.end() || fork->second < position_)) {
    return of_job(fmt::format(
        "the server has been restored or has failed over, and its timeline {} left timeline {} {}",
        now.timeline, before.timeline,
        fork == server.forks.end() ? "at an unknown place" : "at " + lsn_text(fork->second)));
  }
  return {};
}

Result<> Gaps::in_slot(const SlotState& slot) const {
  const std::string name = fmt::format("the replication slot '{}'", options_.slot);
  if (!slot.exists) {
    return of_job(name + " is missing: it was dropped, or lost in a failover or an upgrade");
  }
  if (slot.lost) {
    return of_job(name + " has been invalidated: the server has removed WAL that it needs",
                  "To allow for longer outages in future, raise `max_slot_wal_keep_size`.");
  }
  if (!slot.in_this_database || !slot.of_pgoutput || slot.confirmed == 0) {
    return of_job(name + " has been replaced");
  }
  if (slot.confirmed > position_) {
    return of_job(
        fmt::format("{} is ahead, at {}: it was replaced, advanced, or read by another "
                    "program",
                    name, lsn_text(slot.confirmed)));
  }
  return {};
}

Result<> Gaps::in_publication(const Bookmark& bookmark, const Survey& survey) const {
  if (!survey.publication || survey.publication->oid != bookmark.publication) {
    return of_job(fmt::format("the publication '{}' was dropped{}", options_.publication,
                              survey.publication ? " and recreated" : ""));
  }
  return first_of(survey.publication->problems());
}

Result<> Gaps::in_table(const TableRecord& record, const Survey& survey) const {
  if (!options_.selection.takes(record.schema, record.name)) {
    return {};
  }
  const TableFacts* const table = survey.find(record.full_name());
  if (table == nullptr) {
    return record.membership == TableRecord::left ? Result<>() : in_missing_table(record, survey);
  }
  if (table->oid != record.oid) {
    return fail(of_table(record, fmt::format("was dropped and recreated, or replaced: its oid is "
                                             "{}, not {}",
                                             table->oid, record.oid)));
  }
  if (record.membership == TableRecord::left) {
    return fail(of_table(record, "was out of the job for a time, and has missed changes"));
  }
  if (survey.publication->membership(*table) != record.membership) {
    return fail(of_table(record, fmt::format("was taken out of the publication '{}', so the "
                                             "server has not sent all its changes",
                                             options_.publication)));
  }
  if (Result<> fit = first_of(stream_problems(*table, survey, options_)); !fit) {
    return fit;
  }
  const Names key = key_of(*table, options_.choice_for(record.schema, record.name));
  if (key != record.key) {
    return fail(of_table(
        record, fmt::format("now has the key {}, not {}", key_text(key), key_text(record.key)),
        "Undo the change to `key`, or to the table."));
  }
  return record.cursor.stage == Cursor::Stage::done
             ? Result<>()
             : first_of(copy_problems(*table, survey, options_));
}

Result<> Gaps::in_missing_table(const TableRecord& record, const Survey& survey) const {
  if (const auto moved = survey.catalog.listings.find(record.oid);
      moved != survey.catalog.listings.end()) {
    const std::string name = moved->second.full_name();
    if (name != record.full_name()) {
      return fail(of_table(record, "was renamed to " + name, "Rename it back."));
    }
    return survey.has_become_partition(record.oid) ? Result<>()
                                                   : fail(of_table(record, "is now unlogged"));
  }
  if (options_.selection.names(record.schema, record.name)) {
    return fail(of_table(record, "was dropped", "Remove it from the configuration."));
  }
  return {};
}

std::string note_restoration(const Bookmark& bookmark, const ServerState& server) {
  const bool same_cluster = server.identity.system_id == bookmark.server.system_id;
  if (!same_cluster || bookmark.restored == Bookmark::overtaken) {
    return bookmark.restored;
  }
  if (server.head < bookmark.position->lsn) {
    return server.started_at;
  }
  return bookmark.restored == server.started_at ? Bookmark::overtaken : "";
}

Error unclaimed_slot(const Options& options, const SlotState& slot) {
  return lasting_error(
      fmt::format("the replication slot '{}' exists, at {}, but the destination has no progress "
                  "for this job",
                  options.slot, lsn_text(slot.confirmed)),
      {"If the slot is another job's, give this one another name or `id_prefix`. If `into` points "
       "at the wrong place, correct it.",
       fmt::format("Otherwise run `sinkd reset {} --yes`, which replaces the slot and copies the "
                   "tables again.",
                   options.job)});
}

Error beyond_repair(const Options& options, const TableRecord& record, std::string_view what) {
  return lasting_error(fmt::format("the table {} {}", record.full_name(), what),
                       {fmt::format("Run {} to copy it again.", reset_command(options, record))});
}

std::string reset_command(const Options& options, const TableRecord& record) {
  const auto part = [](const std::string& name) {
    return name.find_first_of(".\"") == std::string::npos ? name : identifier(name);
  };
  return fmt::format("`sinkd reset {} --table {} --yes`", options.job,
                     shell_word(part(record.schema) + '.' + part(record.name)));
}

}  // namespace sinkd::postgres
