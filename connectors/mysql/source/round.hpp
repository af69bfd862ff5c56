#pragma once

#include "connectors/mysql/source/roster.hpp"
#include "connectors/mysql/source/table_copy.hpp"

namespace sinkd::mysql {

/// A view of one table that matches one place in the binlog exactly. Once the changes up to there
/// are delivered, the copy goes on in it for a while.
class Round {
 public:
  /// Null if the table is busy, or gone.
  static Result<std::unique_ptr<Round>> begin(Link& link, Roster& roster, TableRecord& record,
                                              bool is_last, Call& call);
  Round(Roster& roster, Session view) : roster_(roster), view_(std::move(view)) {}

  [[nodiscard]] const Place& limit() const { return limit_; }
  [[nodiscard]] const TableName& table() const { return facts_.name; }
  [[nodiscard]] bool is_copying() const { return is_copying_; }
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] std::string activity() const;

  /// Once all changes before the limit, and none after it, are read.
  Result<> start_copying();
  Result<Halt> read(Batch& batch, const Want& want, Call& call);
  void wait(Duration longest) const { view_.wait(longest); }

 private:
  Result<bool> take_view(Link& link, TableRecord& record, bool is_last, Call& call);
  Result<bool> is_unaltered(Link& link, Call& call) const;
  Result<Place> take_snapshot(bool is_locked, Link& link, Call& call);
  Result<> spool_for_a_moment(Call& call);

  Roster& roster_;
  Session view_;
  Instant began_at_ = std::chrono::steady_clock::now();
  Facts facts_;
  Shape shape_;
  Place limit_;
  std::optional<TableCopy> copy_;
  bool is_copying_ = false;
  bool ran_out_ = false;
  std::optional<Instant> ends_at_;
};

}  // namespace sinkd::mysql
