#pragma once

#include <memory>
#include <optional>
#include <span>

#include "connectors/mysql/client/quoting.hpp"
#include "connectors/mysql/client/server.hpp"
#include "connectors/mysql/errors.hpp"
#include "core/model/call.hpp"

struct st_mysql;        // NOLINT(*-identifier-naming): the library's
struct st_mysql_field;  // NOLINT(*-identifier-naming)

namespace sinkd::mysql {

/// A value as a SELECT gives it: text, in the column's own character set.
using Field = std::optional<std::string_view>;
using Tuple = std::span<const Field>;

/// A row of a short result. Each call takes the next value.
class Answer {
 public:
  explicit Answer(Tuple tuple) : values_(tuple.begin(), tuple.end()) {}

  std::optional<std::string> nullable_text() {
    return next_ < values_.size() ? values_[next_++] : std::nullopt;
  }
  std::string text() { return nullable_text().value_or(""); }
  template <typename Number = std::uint64_t>
  Number number() {
    return parse_number<Number>(text()).value_or(0);
  }
  bool flag() { return number() != 0; }

 private:
  std::vector<std::optional<std::string>> values_;
  std::size_t next_ = 0;
};

using Answers = std::vector<Answer>;

/// A connection in UTC, on which no wait outlasts its Call. A statement may take any time for as
/// long as the server says that it is working on it.
class Session {
 public:
  enum class Fetched : std::uint8_t { row, nothing_yet, end };

  static Result<Session> connect(const Server& server, Call& call);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  // `doing` reads like "read the catalog".
  Result<> run(std::string_view doing, std::string sql, Call& call);
  Result<> run_all(std::string_view doing, const Names& statements, Call& call);
  Result<Answers> ask(std::string_view doing, std::string sql, Call& call);
  /// The first row; with no values if there is none.
  Result<Answer> ask_one(std::string_view doing, std::string sql, Call& call);

  /// Begins a statement, once the last has ended. Its rows are then fetched without waiting.
  void send(std::string_view doing, std::string sql);
  Result<Fetched> fetch(Call& call);
  void wait(Duration longest) const;
  /// Ends its statement and its locks. It is of no further use.
  void hang_up();
  /// These hold until the next fetch.
  [[nodiscard]] Tuple tuple() const;
  /// Of the latest result, until the next statement.
  [[nodiscard]] std::span<const st_mysql_field> columns() const;

  // Of the latest statement:
  [[nodiscard]] unsigned error_number() const;
  [[nodiscard]] std::string error_text() const;
  [[nodiscard]] unsigned warnings() const;
  [[nodiscard]] std::uint64_t rows_matched() const;

  [[nodiscard]] bool is_mariadb() const;
  /// 101119 for 10.11.19.
  [[nodiscard]] unsigned long version() const;
  [[nodiscard]] const Server& server() const;
  [[nodiscard]] st_mysql* handle() const;

 private:
  struct Wire;

  explicit Session(std::unique_ptr<Wire> wire);
  Result<> log_in(Call& call);
  Result<> bear_silence(Call& call);
  [[nodiscard]] Error failure() const;

  std::unique_ptr<Wire> wire_;
};

/// The server's error numbers that sinkd tells apart.
namespace errors {
constexpr unsigned duplicate_entry = 1062;
constexpr unsigned no_such_thread = 1094;
constexpr unsigned no_such_table = 1146;
constexpr unsigned lock_wait_timeout = 1205;
constexpr unsigned deadlock = 1213;
constexpr unsigned cannot_read_binlog = 1236;
constexpr unsigned definition_changed = 1412;

bool is_denial(unsigned number);
}  // namespace errors

}  // namespace sinkd::mysql
