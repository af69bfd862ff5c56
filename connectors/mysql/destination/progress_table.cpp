#include "connectors/mysql/destination/progress_table.hpp"

#include <random>

#include "connectors/mysql/source/prerequisites.hpp"
#include "connectors/sql/writing.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto layout_version = "1";
constexpr std::size_t most_bytes_a_write = 1 << 20;

constexpr auto creation = R"(
  CREATE TABLE IF NOT EXISTS _sinkd_progress (
    job varbinary(400) NOT NULL, `key` varbinary(2600) NOT NULL, value longblob NOT NULL,
    PRIMARY KEY (job, `key`)) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)";

constexpr auto existence_query = R"(
  SELECT ENGINE FROM information_schema.TABLES
  WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '_sinkd_progress')";

}  // namespace

Result<> require_right(Session& session, const std::string& statement, const std::string& rights,
                       Call& call) {
  Result<> prepared = session.run("write", "PREPARE trial FROM " + literal(statement), call);
  if (prepared || !errors::is_denial(session.error_number())) {
    return prepared || prepared.error().recovery == Recovery::needs_operator ? Result<>()
                                                                             : prepared;
  }
  prepared.error().hints = {grant_hint(session, rights, call)};
  return prepared;
}

Result<Progress> ProgressTable::read(Call& call) {
  constexpr auto doing = "read the progress";
  Result<Answer> table = session_.ask_one(doing, existence_query, call);
  const std::string engine = table ? table->text() : "";
  exists_ = !engine.empty();
  Result<Answers> rows = table ? Answers() : Result<Answers>(fail(table.error()));
  if (exists_) {
    rows = session_.ask(
        doing, "SELECT `key`, value FROM _sinkd_progress WHERE job = " + literal(job_), call);
  }
  if (!rows) {
    return fail(rows.error());
  }
  if (exists_ && engine != "InnoDB") {
    return fail(lasting_error(
        fmt::format("_sinkd_progress has the engine {}, which has no transactions", engine),
        {"Run: ALTER TABLE _sinkd_progress ENGINE = InnoDB;"}));
  }
  Progress progress;
  own_.clear();
  for (Answer& row : *rows) {
    const std::string key = row.text();
    (key.starts_with('_') ? own_ : progress)[key] = row.text();
  }
  if (own_.contains("_format") && own("_format") != layout_version) {
    return fail(sql::unknown_layout(lasting_error, sql::progress_table_name, job_, own("_format")));
  }
  return progress;
}

Result<> ProgressTable::check(Call& call) {
  const std::string rights =
      fmt::format("{}SELECT, INSERT, UPDATE, DELETE ON {}._sinkd_progress",
                  exists_ ? "" : "CREATE, ", identifier(session_.server().database));
  Result<> allowed;
  for (const std::string& statement : exists_ ? Names{"INSERT INTO _sinkd_progress VALUES ('', '', "
                                                      "'') ON DUPLICATE KEY UPDATE value = ''",
                                                      "DELETE FROM _sinkd_progress"}
                                              : Names{creation}) {
    allowed = allowed ? require_right(session_, statement, rights, call) : allowed;
  }
  return allowed;
}

/// A writer holds a named lock, by which its successor finds its connection and ends it.
Result<> ProgressTable::take_lock(Call& call) {
  constexpr auto doing = "shut out the job's last writer";
  const std::string name =
      literal("sinkd " + sql::sha256(session_.server().database + '/' + job_).substr(0, 40));
  while (true) {
    Result<Answer> holder =
        session_.ask_one(doing, fmt::format("SELECT IS_USED_LOCK({})", name), call);
    const std::uint64_t id = holder ? holder->number() : 0;
    Result<> ended = holder ? Result<>() : fail(holder.error());
    if (id != 0) {
      ended = session_.run(doing, fmt::format("KILL CONNECTION {}", id), call);
      ended = session_.error_number() == errors::no_such_thread ? Result<>() : ended;
    }
    Result<Answer> taken =
        ended ? session_.ask_one(doing, fmt::format("SELECT GET_LOCK({}, 1)", name), call)
              : fail(ended.error());
    if (!taken || taken->flag()) {
      return taken ? Result<>() : fail(taken.error());
    }
    call.moved("waiting for the last writer's transaction to be rolled back");
  }
}

Result<Progress> ProgressTable::claim(Call& call) {
  const Result<Progress> before = read(call);
  Result<> claimed = before ? take_lock(call) : fail(before.error());
  claimed = claimed && !exists_ ? session_.run("create _sinkd_progress", creation, call) : claimed;
  std::random_device random;
  writer_ = fmt::format("{:08x}{:08x}", random(), random());
  // This waits for any commit of the last writer that is still on its way.
  claimed = claimed ? write({{"_format", layout_version}, {"_writer", writer_}}, call) : claimed;
  return claimed ? read(call) : fail(claimed.error());
}

Result<> ProgressTable::release(Call& call) {
  const Result<Progress> progress = read(call);
  if (!progress || !exists_) {
    return progress ? Result<>() : fail(progress.error());
  }
  const Result<> locked = take_lock(call);
  return locked ? session_.run("remove the progress",
                               "DELETE FROM _sinkd_progress WHERE job = " + literal(job_), call)
                : locked;
}

Result<> ProgressTable::commit(const Delta& delta, Call& call) {
  Delta changes = std::exchange(uncommitted_, {});
  merge_delta(changes, delta);
  Result<> done = verify(call, " FOR UPDATE");
  done = done ? write(changes, call) : done;
  return done ? session_.run("commit", "COMMIT", call) : done;
}

Result<> ProgressTable::verify(Call& call, std::string_view locking) {
  Result<Answer> row = session_.ask_one(
      "read the progress",
      fmt::format("SELECT value FROM _sinkd_progress WHERE job = {} AND `key` = '_writer'{}",
                  literal(job_), locking),
      call);
  if (row && row->text() != writer_) {
    return fail(
        passing_error("fenced: another writer has claimed the job, or its progress was removed"));
  }
  return row ? Result<>() : fail(row.error());
}

Result<> ProgressTable::write(const Delta& delta, Call& call) {
  const std::string job = literal(job_);
  Names statements;
  std::string values;
  Names removed;
  for (auto entry = delta.begin(); entry != delta.end();) {
    if (const auto& [key, value] = *entry++; value) {
      values += fmt::format("{}({}, {}, {})", values.empty() ? "" : ", ", job, literal(key),
                            literal(*value));
    } else {
      removed.push_back(literal(key));
    }
    if (!values.empty() && (entry == delta.end() || values.size() > most_bytes_a_write)) {
      statements.push_back(fmt::format(
          "INSERT INTO _sinkd_progress VALUES {} ON DUPLICATE KEY UPDATE value = VALUES(value)",
          std::exchange(values, {})));
    }
    if (!removed.empty() && (entry == delta.end() || removed.size() == 500)) {
      statements.push_back(
          fmt::format("DELETE FROM _sinkd_progress WHERE job = {} AND `key` IN ({})", job,
                      joined(std::exchange(removed, {}))));
    }
  }
  return session_.run_all("write the progress", statements, call);
}

std::string ProgressTable::own(const std::string& key) const {
  const auto found = own_.find(key);
  return found == own_.end() ? "" : found->second;
}

void ProgressTable::set_own(const std::string& key, const std::string& value) {
  if (own(key) != value) {
    const Delta change{{key, value.empty() ? std::nullopt : std::optional(value)}};
    apply_delta(own_, change);
    merge_delta(uncommitted_, change);
  }
}

}  // namespace sinkd::mysql
