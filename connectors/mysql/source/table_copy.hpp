#pragma once

#include "connectors/mysql/source/shape.hpp"
#include "connectors/sql/batch_room.hpp"
#include "connectors/sql/tape.hpp"

namespace sinkd::mysql {

using sql::Halt;

/// Reads the rows after a table's cursor, and moves the cursor.
class TableCopy {
 public:
  /// What the rows are labelled with.
  struct Setting {
    bool is_first = false;  ///< No table has a copied row yet.
    bool is_last = false;
    std::uint64_t log_position = 0;
    Transaction moment;
  };

  TableCopy(Link& link, Session& view, TableRecord& record, Shape shape, Setting setting);

  /// A query with no key keeps its own order, and cannot be resumed.
  void start(const std::string& from);
  /// Moves what has arrived to a file, from which it is then read. `Halt::at_limit` at the end.
  Result<Halt> spool(Call& call);
  /// `Halt::at_limit` if a spool has run out before the table has.
  Result<Halt> read(Batch& batch, const Want& want, Call& call);
  void wait(Duration longest) const { view_.wait(longest); }

  [[nodiscard]] TableRecord& record() const { return record_; }
  [[nodiscard]] bool done() const { return record_.cursor.stage == Cursor::Stage::done; }
  [[nodiscard]] bool keeps_own_order() const;
  [[nodiscard]] std::uint64_t spooled() const { return spooled_; }
  [[nodiscard]] bool flowing() const { return flowing_; }
  [[nodiscard]] bool dear_to_resume() const { return shape_.order.is_hashed(); }

 private:
  Result<Session::Fetched> look_ahead(Call& call);
  Result<Session::Fetched> play_spool();
  Result<> add(Batch& batch, Call& call);
  void finish(Batch& batch);

  Link& link_;
  Session& view_;
  TableRecord& record_;
  Shape shape_;
  Setting setting_;
  std::string doing_;
  std::uint64_t repeats_to_skip_ = 0;
  std::optional<Tuple> pending_;
  Names key_;
  bool flowing_ = false;

  std::optional<sql::Tape> tape_;
  std::uint64_t spooled_ = 0;
  bool spooled_all_ = false;
  std::vector<Field> played_;
};

}  // namespace sinkd::mysql
