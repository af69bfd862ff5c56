#include "connectors/iceberg/catalog/embedded/registry.hpp"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "connectors/iceberg/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::embedded {
namespace {

constexpr auto create_tables = R"(
    CREATE TABLE IF NOT EXISTS iceberg_tables (
      catalog_name VARCHAR(255) NOT NULL,
      table_namespace VARCHAR(255) NOT NULL,
      table_name VARCHAR(255) NOT NULL,
      metadata_location VARCHAR(1000),
      previous_metadata_location VARCHAR(1000),
      iceberg_type VARCHAR(5),
      PRIMARY KEY (catalog_name, table_namespace, table_name)))";

constexpr auto create_namespaces = R"(
    CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
      catalog_name VARCHAR(255) NOT NULL,
      namespace VARCHAR(255) NOT NULL,
      property_key VARCHAR(255) NOT NULL,
      property_value VARCHAR(1000),
      PRIMARY KEY (catalog_name, namespace, property_key)))";

constexpr auto add_namespace = R"(
    INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
    SELECT 'sinkd', ?1, 'exists', 'true' WHERE NOT EXISTS (
      SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = 'sinkd' AND namespace = ?1))";

const std::string where_table =
    " WHERE catalog_name = 'sinkd' AND table_namespace = ?1 AND table_name = ?2";

int wait_for_lock(void* call, int tries) {
  std::this_thread::sleep_for(Duration(std::min(tries + 1, 10)));
  return static_cast<const Call*>(call)->over() ? 0 : 1;
}

}  // namespace

std::string namespace_of(const Identifier& table) {
  return fmt::to_string(fmt::join(table.levels, "."));
}

Registry::Registry(std::filesystem::path file)
    : file_(std::move(file)), handle_(nullptr, sqlite3_close) {}

Result<Registry> Registry::to_read(const std::filesystem::path& file, Call& call) {
  Registry registry(file);
  if (::access(file.c_str(), F_OK) != 0 && errno == ENOENT) {
    return registry;
  }
  // Only a writer can roll back what a killed process left half done.
  Result<> opened = registry.open(SQLITE_OPEN_READWRITE, call);
  if (opened) {
    opened = registry.learn_layout();
  }
  return opened ? Result<Registry>(std::move(registry)) : fail(opened.error());
}

Result<Registry> Registry::to_change(const std::filesystem::path& file, Call& call) {
  Registry registry(file);
  if (Result<> opened = registry.open(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, call); !opened) {
    return fail(opened.error());
  }
  // A commit is the removal of the journal, which only EXTRA syncs. A write-ahead log would be
  // faster, but would shut out readers who may not write in the folder.
  for (const char* sql :
       {"PRAGMA synchronous = EXTRA", "BEGIN EXCLUSIVE", create_tables, create_namespaces}) {
    if (const auto done = registry.run(sql); !done) {
      return fail(done.error());
    }
  }
  const Result<> learnt = registry.learn_layout();
  return learnt ? Result<Registry>(std::move(registry)) : fail(learnt.error());
}

Result<std::optional<std::string>> Registry::metadata_file(const Identifier& table) {
  if (!has_tables_) {
    return std::nullopt;
  }
  const std::string sql = fmt::format(
      "SELECT {} FROM iceberg_tables{}",
      has_types_ ? "iif(iceberg_type = 'VIEW', NULL, metadata_location)" : "metadata_location",
      where_table);
  const auto files = run(sql.c_str(), {namespace_of(table), table.name});
  if (!files) {
    return fail(files.error());
  }
  if (!files->empty() && files->front().empty()) {
    return fail(lasting_error(
        fmt::format("'{}' is in the catalog, but is not a table", printable(table.text())),
        {"Drop the view of that name, or choose another `table`"}));
  }
  return files->empty() ? std::nullopt : std::optional(files->front());
}

Result<bool> Registry::uses(const std::string& folder) {
  const auto found =
      run("SELECT 1 FROM iceberg_tables WHERE instr(metadata_location, ?1 || '/')", {folder});
  return found ? Result<bool>(!found->empty()) : fail(found.error());
}

Result<bool> Registry::add(const Identifier& table, const std::string& metadata_file) {
  if (const auto added = run(add_namespace, {namespace_of(table)}); !added) {
    return fail(added.error());
  }
  const std::string sql = fmt::format(
      "INSERT OR IGNORE INTO iceberg_tables (catalog_name, table_namespace, table_name, "
      "metadata_location{}) VALUES ('sinkd', ?1, ?2, ?3{})",
      has_types_ ? ", iceberg_type" : "", has_types_ ? ", 'TABLE'" : "");
  return commit(run(sql.c_str(), {namespace_of(table), table.name, metadata_file}));
}

Result<bool> Registry::replace(const Identifier& table, const std::string& expected,
                               const std::string& metadata_file) {
  const std::string sql =
      "UPDATE iceberg_tables SET previous_metadata_location = ?3, metadata_location = ?4" +
      where_table + " AND metadata_location = ?3";
  return commit(run(sql.c_str(), {namespace_of(table), table.name, expected, metadata_file}));
}

Result<bool> Registry::remove(const Identifier& table) {
  const std::string sql = "DELETE FROM iceberg_tables" + where_table;
  return commit(run(sql.c_str(), {namespace_of(table), table.name}));
}

Result<> Registry::open(int flags, Call& call) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file_.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  if (code != SQLITE_OK) {
    return fail(failure());
  }
  sqlite3_busy_handler(handle, wait_for_lock, &call);
  return {};
}

Result<> Registry::learn_layout() {
  const auto columns = run("SELECT lower(name) FROM pragma_table_info('iceberg_tables')");
  if (!columns) {
    return fail(columns.error());
  }
  has_tables_ = !columns->empty();
  has_types_ = std::ranges::count(*columns, "iceberg_type") > 0;
  return {};
}

Result<Registry::Column> Registry::run(const char* sql,
                                       std::initializer_list<std::string_view> parameters) {
  sqlite3_stmt* statement = nullptr;
  int code = sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  if (code != SQLITE_OK) {
    return fail(failure());
  }
  for (int index = 0; const std::string_view text : parameters) {
    sqlite3_bind_text64(statement, ++index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  Column column;
  for (code = sqlite3_step(statement); code == SQLITE_ROW; code = sqlite3_step(statement)) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
    column.emplace_back(text != nullptr ? text : "");
  }
  return code == SQLITE_DONE ? Result<Column>(std::move(column)) : fail(failure());
}

Result<bool> Registry::commit(const Result<Column>& change) {
  if (!change) {
    return fail(change.error());
  }
  const bool changed = sqlite3_changes(handle_.get()) > 0;
  const auto ended = run(changed ? "COMMIT" : "ROLLBACK");
  return ended ? Result<bool>(changed) : fail(ended.error());
}

Error Registry::failure() const {
  const std::string cause =
      fmt::format("cannot use the catalog '{}': {}", printable(file_.native()),
                  printable(sqlite3_errmsg(handle_.get())));
  switch (sqlite3_errcode(handle_.get())) {
    case SQLITE_BUSY:
      return passing_error(cause, {"Another program has a transaction open on that file: end it"});
    case SQLITE_FULL:
      return passing_error(cause, {"The disk is full: make room on it. Nothing is lost"});
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return lasting_error(cause, {"Let sinkd's user write that file, and in its folder"});
    case SQLITE_CORRUPT:
    case SQLITE_ERROR:
    case SQLITE_NOTADB:
      return lasting_error(cause, {"That file is damaged, or is no Iceberg catalog: restore it, or "
                                   "choose another `warehouse`"});
    default:
      return passing_error(cause);
  }
}

}  // namespace sinkd::iceberg::embedded
