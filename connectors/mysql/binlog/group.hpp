#pragma once

#include "connectors/mysql/binlog/position.hpp"
#include "connectors/mysql/binlog/statement.hpp"
#include "connectors/sql/tape.hpp"

namespace sinkd::mysql {

/// A transaction, or a lone statement, once it is known what of it has taken effect.
struct Group {
  Place start;
  Gtid gtid;
  std::uint32_t server_id = 0;
  /// The wanted tables' maps and rows, and the statements that concern tables: each event's type
  /// in a byte, and its body. A statement has a byte of its flags in between. Rows are not
  /// compressed.
  sql::Tape events;
  /// Set if it commits an XA transaction that was prepared before the reading began.
  std::string missing_xa;
};

/// Puts events together into groups. Even the binlog has rows that were rolled back, and only what
/// comes after them says so.
class Grouper {
 public:
  using Filter = std::function<bool(std::string_view schema, std::string_view table)>;

  Grouper(Position from, Filter wanted, std::filesystem::path scratch_dir);

  Result<> take(std::string_view bytes);
  /// The latest event has ended a group. That stands, and `position` stays before it, until `pass`.
  [[nodiscard]] bool has_ended() const { return state_ == State::ended; }
  [[nodiscard]] Group& group() { return group_; }
  void pass();

  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] bool in_group() const { return state_ != State::between; }
  /// The first file's head has come, and is the one that was expected.
  [[nodiscard]] bool began() const { return began_; }
  /// While seeking by GTIDs: the end of the server's binlog, which is reached if none is newer.
  void expect_head(Place head) { head_ = std::move(head); }
  std::optional<sql::Tape> take_prepared(const std::string& xid);
  /// Whether, since the last call, there was more than the commits of sinkd's own jobs.
  bool take_news() { return std::exchange(has_news_, false); }

 private:
  enum class State : std::uint8_t { between, opened, in_transaction, ended };

  Result<> take_format(const Event& event, std::string_view bytes);
  void take_heartbeat(const Event& event);
  Result<> open_group(const Event& event, std::uint64_t start);
  Result<> take_member(const Event& event);
  Result<> take_table_map(const Event& event);
  Result<> take_rows(const Event& event);
  Result<> take_query(const Event& event);
  Result<> keep(EventType type, std::string_view head, std::string_view tail = {});
  [[nodiscard]] sql::Tape new_tape() const;

  Position position_;
  Filter wanted_;
  std::filesystem::path scratch_dir_;
  Place at_;  ///< The end of the latest event.
  std::string stamp_;
  Place head_;
  bool began_ = false;
  bool has_checksums_ = false;
  bool has_news_ = false;

  State state_ = State::between;
  Group group_;
  bool is_progress_ = false;
  std::string xid_;
  std::vector<std::pair<std::uint64_t, bool>> mapped_;  ///< Each table's id, and if it is wanted.
  std::map<std::string, std::uint64_t> savepoints_;
  std::map<std::string, sql::Tape> prepared_;
};

}  // namespace sinkd::mysql
