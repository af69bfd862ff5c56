#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace sinkd {

using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string>;
using SqlRow = std::vector<SqlValue>;

struct Relation {
  std::vector<std::string> columns;
  std::vector<SqlRow> rows;
};

/// One connection to a SQLite file, for one thread at a time.
class Database {
 public:
  enum class Access : std::uint8_t { read, write };

  /// A query whose rows would take more is refused.
  static constexpr std::size_t max_result_bytes = 256 << 20;
  /// For `allow_only_queries`: of one value or row, and of all that SQLite takes to sort and join.
  static constexpr int max_row_bytes = 16 << 20;
  static constexpr std::int64_t max_working_bytes = 256 << 20;

  static Result<Database> open(const std::filesystem::path& file, Access access);

  /// Runs one statement. After a failure, this and `script` do nothing until `outcome` is called,
  /// so that a series of them needs one test at its end.
  Relation run(std::string_view sql, const SqlRow& parameters = {});
  void script(const std::string& statements);
  /// The first failure since it was last called.
  Result<> outcome();

  /// Keeps all that `work` runs, or nothing.
  Result<> transaction(const std::function<void()>& work);

  /// Reads every page, and fails if one is damaged.
  void inspect();
  /// Folds the write-ahead log into the file, unless a reader is in the way.
  void checkpoint() { script("PRAGMA wal_checkpoint(TRUNCATE)"); }
  /// Closing will not fold the write-ahead log into the file.
  void leave_untouched();
  /// From now on it works on a private copy. It fails like `run`.
  void move_into_memory();

  /// From now on a statement can only read: it cannot attach, write or set a pragma.
  /// The limit on working memory is the whole process's, so this is not for the daemon.
  void allow_only_queries();

 private:
  using Handle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit Database(Handle handle) : handle_(std::move(handle)) {}

  Statement prepare(std::string_view& sql);
  Relation collect(sqlite3_stmt* statement);
  void note(int code);

  Handle handle_;
  std::optional<Error> failure_;
};

}  // namespace sinkd
