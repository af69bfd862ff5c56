#pragma once

#include <deque>

#include "connectors/mysql/binlog/group.hpp"
#include "connectors/mysql/binlog/row_image.hpp"
#include "connectors/mysql/source/layout.hpp"
#include "connectors/mysql/source/roster.hpp"

namespace sinkd::mysql {

/// Turns groups into rows, cut down to those that are copied.
class Player {
 public:
  /// `passage` is what is delivered of the first group, and is kept up to date.
  Player(Link& link, Roster& roster, Passage& passage, bool folds_names)
      : link_(link), roster_(roster), passage_(passage), folds_names_(folds_names) {}

  /// True at the end of the group; false if the batch must end first.
  Result<bool> play(Group& group, Batch& batch, const Want& want, Call& call);
  /// Some of a group's changes are behind it, and some may not be.
  [[nodiscard]] bool is_midway() const { return is_midway_ || !passage_.changes.empty(); }

 private:
  struct Known {
    TableRecord* record = nullptr;
    std::string table_map;  ///< Without its id.
    Layout layout;
  };
  /// The changes of one event.
  struct Run {
    const Known* table = nullptr;
    Op op = Op::insert;
    Bytes rows{{}};
    std::size_t tally = 0;      ///< Index into Passage::changes.
    std::deque<bool> verdicts;  ///< For each row image that is left, if the server has judged them.
    bool has_origin = false;    ///< In the batch at hand, which then has its table too,
    std::uint32_t place = 0;    ///< at this index.
  };
  struct Sides {
    Tuple before;
    Tuple after;
  };

  [[nodiscard]] bool has_room(const Batch& batch, const Want& want) const;
  Result<> play_change(const Group& group, Batch& batch, Call& call);
  Result<> take_event(const Group& group, std::string_view event, Call& call);
  Result<> take_table_map(const Group& group, std::string_view body, Call& call);
  Result<> take_rows(const Group& group, EventType type, Bytes body, Call& call);
  Result<> take_statement(const Group& group, const Event& event, Call& call);
  Result<> start_run(const Group& group, const Known& table, Op op, Bytes rows, Call& call);
  Result<> judge_keys(Call& call);
  [[nodiscard]] Sides read_change(Bytes& rows);
  Sides covered(Sides change);
  Result<> deliver(const Group& group, Sides change, Batch& batch, Call& call);
  [[nodiscard]] Error about(const TableName& table, Error error) const;

  Link& link_;
  Roster& roster_;
  Passage& passage_;
  bool folds_names_;
  bool is_midway_ = false;
  std::map<TableName, Known> known_;
  std::map<std::uint64_t, const Known*> by_id_;  ///< Null for a table that is not followed.
  std::vector<std::uint64_t> seen_;              ///< Beside Passage::changes.
  std::optional<Run> run_;
  RowImage before_;
  RowImage after_;
};

}  // namespace sinkd::mysql
