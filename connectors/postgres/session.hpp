#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/options.hpp"
#include "connectors/postgres/pgoutput.hpp"
#include "core/model/call.hpp"
#include "core/model/error.hpp"

struct pg_conn;
struct pg_result;

namespace sinkd::postgres {

/// One row of a result, read from left to right. NULL reads as empty, false or 0.
class Answer {
 public:
  Answer(std::shared_ptr<pg_result> result, int row) : result_(std::move(result)), row_(row) {}

  std::optional<std::string> nullable_text();
  std::string text() { return nullable_text().value_or(""); }
  bool flag() { return text() == "t"; }
  char letter() { return text()[0]; }
  Lsn lsn() { return parse_lsn(text()).value_or(0); }
  Oid oid() { return number<Oid>(); }
  template <typename Number = int>
  Number number() {
    return parse_number<Number>(text()).value_or(0);
  }

 private:
  std::shared_ptr<pg_result> result_;
  int row_;
  int column_ = 0;
};

using Answers = std::vector<Answer>;

/// One row of a COPY, or one message of a replication stream.
class Chunk {
 public:
  Chunk() = default;
  Chunk(char* bytes, std::size_t size) : bytes_(bytes), size_(size) {}

  explicit operator bool() const { return bytes_ != nullptr; }
  [[nodiscard]] std::string_view bytes() const { return {bytes_.get(), size_}; }

 private:
  struct Free {
    void operator()(char* bytes) const;
  };
  std::unique_ptr<char, Free> bytes_;
  std::size_t size_ = 0;
};

/// A connection on which values have the text forms of `Type`, and no wait outlasts its Call.
/// `doing` completes "cannot ...".
class Session {
 public:
  enum class Kind : std::uint8_t { sql, replication };

  static Result<Session> connect(const Server& server, Kind kind, Call& call);

  /// The rows of the last statement that returns any.
  Result<Answers> ask(std::string doing, const std::string& sql, Call& call);
  Result<Answer> ask_one(std::string doing, const std::string& sql, Call& call);
  Result<> run(std::string doing, const std::string& sql, Call& call);

  /// Parses one statement, and does not run it. Fails if there are several.
  Result<std::vector<Declaration>> result_columns(std::string doing, const std::string& sql,
                                                  Call& call);

  /// One statement, whose parameters are in binary form.
  Result<Answers> ask(std::string doing, const std::string& sql,
                      std::span<const std::string> parameters, Call& call);

  /// `ask` in steps, for a statement that may take long.
  Result<> send(std::string doing, const std::string& sql, Call& call);
  /// Whether `answers` would return at once.
  bool answered();
  Result<Answers> answers(Call& call);

  /// After a statement that starts a copy: the next chunk, if one has arrived.
  Result<Chunk> receive(Call& call);
  [[nodiscard]] bool copying() const { return copying_; }
  Result<> reply(std::string_view bytes);

  /// After `COPY ... FROM STDIN`. If the server refuses a row, `end_copy` says so.
  Result<> put(std::string_view bytes, Call& call);
  Result<> end_copy(Call& call);

  /// `watcher` is called now and then while the server keeps this session waiting.
  void watch(std::function<void(std::string_view doing, Call&)> watcher) {
    watcher_ = std::move(watcher);
  }

  /// Until the server sends something, the time is up, or `stop` is requested.
  void wait(Duration longest, const std::stop_token& stop = {}) const;
  [[nodiscard]] int socket() const;

  [[nodiscard]] int version() const;  ///< 150004 for 15.4.
  [[nodiscard]] int pid() const;
  [[nodiscard]] std::string user() const;
  [[nodiscard]] std::string database() const;
  [[nodiscard]] bool in_transaction() const;
  /// By the last statement.
  [[nodiscard]] std::uint64_t rows_changed() const { return rows_changed_; }
  /// Of the last error.
  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }
  /// The constraint or the index that the last error names.
  [[nodiscard]] const std::string& violated() const { return violated_; }

 private:
  struct Finish {
    void operator()(pg_conn* connection) const;
  };

  explicit Session(pg_conn* connection) : connection_(connection) {}
  Result<> log_in(Call& call);
  Result<> set_forms(Call& call);
  Result<> prepare_to_send(std::string doing, Call& call);
  Result<> await_result(Call& call);
  Result<> exchange_bytes(Call& call);
  [[nodiscard]] Error lost() const;
  Error refused(const pg_result* result);

  std::unique_ptr<pg_conn, Finish> connection_;
  std::string doing_;
  std::string sqlstate_;
  std::string violated_;
  std::uint64_t rows_changed_ = 0;
  std::function<void(std::string_view, Call&)> watcher_;
  bool copying_ = false;
};

constexpr std::string_view lock_not_available = "55P03";
constexpr std::string_view object_in_use = "55006";
constexpr std::string_view undefined_file = "58P01";
constexpr std::string_view undefined_table = "42P01";

}  // namespace sinkd::postgres
