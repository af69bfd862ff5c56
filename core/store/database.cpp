#include "core/store/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <fstream>
#include <utility>

#include "core/model/text.hpp"

namespace sinkd {
namespace {

constexpr int lock_wait_ms = 500;

Error sqlite_error(std::string cause) {
  return {.system = "sqlite", .cause = std::move(cause)};
}

Error damaged(std::string_view how) {
  Error error = sqlite_error(fmt::format("it is damaged: {}", printable(how)));
  error.hints = {
      "With the daemon stopped, move sinkd.db, sinkd.db-wal and sinkd.db-shm away, or restore them "
      "from a backup. That loses history, pauses and scaling, and never progress."};
  return error;
}

/// SQLite would take a missing page from the write-ahead log, or an empty file for a new one.
bool has_lost_its_header(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::array<char, sizeof("SQLite format 3")> header{};
  stream.read(header.data(), header.size() - 1);
  std::error_code none;
  const bool has_log = std::filesystem::file_size(file.native() + "-wal", none) > 0 && !none;
  return stream.is_open() && std::string_view(header.data()) != "SQLite format 3" &&
         (has_log || !std::filesystem::is_empty(file, none));
}

Error too_large(std::string_view what, std::size_t limit, std::string hint) {
  Error error = sqlite_error(fmt::format("{} is larger than {}", what, size_text(limit)));
  error.hints.push_back(std::move(hint));
  return error;
}

std::size_t longest_row(sqlite3* handle) {
  return sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, -1);
}

Error row_too_large(sqlite3* handle) {
  return too_large("a value or a row", longest_row(handle), "Shorten it with substr().");
}

std::string uri(const std::filesystem::path& file, std::string_view mode) {
  std::string escaped;
  for (const unsigned char byte : file.native()) {
    escaped += fmt::format("%{:02X}", byte);
  }
  return fmt::format("file:{}?mode={}", escaped, mode);
}

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(const std::string& value) const {
    return sqlite3_bind_text64(statement, index, value.data(), value.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
};

SqlValue column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    default:
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
      return std::string(bytes, bytes + sqlite3_column_bytes(statement, column));
  }
}

/// Each takes the address or the file of native code.
bool runs_code(const char* function) {
  return sqlite3_stricmp(function, "load_extension") == 0 ||
         sqlite3_stricmp(function, "fts3_tokenizer") == 0;
}

int only_queries(void* /*context*/, int action, const char* name, const char* argument,
                 const char* /*database*/, const char* /*view*/) {
  const bool describes = action == SQLITE_PRAGMA && sqlite3_stricmp(name, "table_info") == 0;
  // The first use of a function such as json_each asks for this, and changes nothing.
  const bool declares = action == SQLITE_UPDATE && sqlite3_stricmp(name, "sqlite_master") == 0;
  const bool reads = action == SQLITE_SELECT || action == SQLITE_READ ||
                     (action == SQLITE_FUNCTION && !runs_code(argument)) ||
                     action == SQLITE_RECURSIVE;
  return reads || describes || declares ? SQLITE_OK : SQLITE_DENY;
}

}  // namespace

Result<Database> Database::open(const std::filesystem::path& file, Access access) {
  if (access == Access::write && has_lost_its_header(file)) {
    return fail(damaged("file is not a database"));
  }
  sqlite3* handle = nullptr;
  // The mode is in the URI, not the flags, so that a reader can still attach scratch memory.
  const int code =
      sqlite3_open_v2(uri(file, access == Access::read ? "ro" : "rwc").c_str(), &handle,
                      SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  Database database(Handle(handle, sqlite3_close_v2));
  database.note(code);
  if (const Result<> opened = database.outcome(); !opened) {
    return fail(opened.error());
  }
  sqlite3_busy_timeout(handle, lock_wait_ms);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, max_result_bytes);
  // A reader that may not write to the folder needs the -wal and -shm files to stay.
  int keep = 1;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
  return database;
}

Relation Database::run(std::string_view sql, const SqlRow& parameters) {
  const Statement statement = prepare(sql);
  if (!failure_ && (!statement || prepare(sql))) {
    failure_ = sqlite_error("give exactly one statement");
  }
  for (int index = 0; !failure_ && std::cmp_less(index, parameters.size()); ++index) {
    note(std::visit(Binder{.statement = statement.get(), .index = index + 1}, parameters[index]));
  }
  return failure_ ? Relation{} : collect(statement.get());
}

void Database::script(const std::string& statements) {
  if (!failure_) {
    note(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
  }
}

Result<> Database::outcome() {
  if (const std::optional<Error> failure = std::exchange(failure_, std::nullopt)) {
    return fail(*failure);
  }
  return {};
}

Result<> Database::transaction(const std::function<void()>& work) {
  script("BEGIN IMMEDIATE");
  work();
  script("COMMIT");
  if (sqlite3_get_autocommit(handle_.get()) == 0) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
  return outcome();
}

void Database::inspect() {
  for (const SqlRow& row : run("PRAGMA quick_check(1)").rows) {
    if (const auto& verdict = std::get<std::string>(row.at(0)); verdict != "ok") {
      failure_ = damaged(verdict.substr(verdict.rfind('\n') + 1));
    }
  }
}

void Database::leave_untouched() {
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::move_into_memory() {
  sqlite3* opened = nullptr;
  note(sqlite3_open(":memory:", &opened));
  Handle copy(opened, sqlite3_close_v2);
  sqlite3_backup* backup = sqlite3_backup_init(copy.get(), "main", handle_.get(), "main");
  sqlite3_backup_step(backup, -1);
  const int copied = sqlite3_backup_finish(backup);
  handle_ = std::move(copy);
  note(copied);
}

void Database::allow_only_queries() {
  script("PRAGMA query_only = ON");
  sqlite3_set_authorizer(handle_.get(), only_queries, nullptr);
  sqlite3_limit(handle_.get(), SQLITE_LIMIT_LENGTH, max_row_bytes);
  sqlite3_hard_heap_limit64(sqlite3_memory_used() + max_working_bytes);
}

Database::Statement Database::prepare(std::string_view& sql) {
  sqlite3_stmt* statement = nullptr;
  if (!failure_ && !sql.empty()) {
    const char* rest = sql.end();
    note(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                            &rest));
    sql = {rest, sql.end()};
  }
  return {statement, sqlite3_finalize};
}

Relation Database::collect(sqlite3_stmt* statement) {
  Relation relation;
  const int width = sqlite3_column_count(statement);
  for (int column = 0; column < width; ++column) {
    relation.columns.emplace_back(sqlite3_column_name(statement, column));
  }
  std::size_t bytes = 0;
  int code = sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
    SqlRow& row = relation.rows.emplace_back();
    row.reserve(width);
    std::size_t text_bytes = 0;
    for (int column = 0; column < width; ++column) {
      const auto* text =
          std::get_if<std::string>(&row.emplace_back(column_value(statement, column)));
      text_bytes += text != nullptr ? text->size() : 0;
      if (text_bytes > longest_row(handle_.get())) {
        failure_ = row_too_large(handle_.get());
        return {};
      }
    }
    bytes += sizeof(SqlRow) + (width * sizeof(SqlValue)) + text_bytes;
    if (bytes > max_result_bytes) {
      failure_ = too_large("the result", max_result_bytes, "Ask for fewer rows.");
      return {};
    }
  }
  note(code);
  return relation;
}

void Database::note(int code) {
  if (code == SQLITE_AUTH || code == SQLITE_READONLY) {
    failure_ = sqlite_error(std::string(sqlite3_errmsg(handle_.get())) + ": access is read-only");
  } else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    failure_ = damaged(sqlite3_errmsg(handle_.get()));
  } else if (code == SQLITE_TOOBIG) {
    failure_ = row_too_large(handle_.get());
  } else if (code == SQLITE_NOMEM && sqlite3_hard_heap_limit64(-1) > 0) {
    failure_ = too_large("the memory that the query needs", max_working_bytes,
                         "Sort, group or join fewer rows, or fewer columns.");
  } else if (code != SQLITE_OK && code != SQLITE_DONE) {
    failure_ = sqlite_error(sqlite3_errmsg(handle_.get()));
  }
}

}  // namespace sinkd
