#pragma once

#include <set>

#include "connectors/mysql/source/shape.hpp"

namespace sinkd::mysql {

/// The tables that a job has taken on, and what becomes of them. The catalog tells of new ones; all
/// else is learnt from the binlog, in its order.
class Roster {
 public:
  Roster(Link& link, Bookmark& bookmark) : link_(link), bookmark_(bookmark) {}

  /// Takes on the tables that have come to match. Of those that it `skips`, all before `present` is
  /// left out.
  Result<> survey(Call& call, const std::function<bool(const TableName&)>& skips = {},
                  const Place& present = {});
  /// The shape that each table has now. Unless the binlog is read to its end, only where that is
  /// the shape of its next row too.
  Result<Tables> shapes(bool at_head, Call& call);
  /// Nothing if the table is gone, or is unfit.
  Result<std::optional<std::pair<Facts, Shape>>> inspect(TableRecord& record, Call& call);
  Result<> adopt(TableRecord& record, const Shape& shape);

  /// Null unless the changes at this place are wanted.
  TableRecord* follower(const TableName& table, const Place& place);
  /// For any but TRUNCATE.
  Result<> follow(const Statement& statement, const Place& place);
  /// They are those of another server.
  void forget_places();
  void note_rows(const TableName& table);
  void cursor_moved(const TableRecord& record) { moved_.insert(record.name); }

  /// Parents first, but for one that is partly copied.
  [[nodiscard]] std::vector<TableName> to_copy() const;
  [[nodiscard]] bool needs_copy(const TableName& table) const;
  [[nodiscard]] TableRecord& at(const TableName& table) const { return bookmark_.tables.at(table); }
  [[nodiscard]] bool any_row_copied() const;
  [[nodiscard]] std::optional<Error> obstacle() const;
  void describe(Health& health) const;
  [[nodiscard]] bool has_delta() const { return !changed_.empty() || !moved_.empty(); }
  Delta take_delta();

 private:
  struct Size {
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
  };

  TableRecord* begun(const TableName& table, const Place& place);
  TableRecord* shadowed(const TableName& shadow, const Place& place);
  void set_fate(TableRecord* record, std::string fate);
  void note_rename(const TableName& from, const TableName& to, const Place& place);
  void note_edits(const TableName& table, const std::vector<Edit>& edits, const Place& place);
  Result<> refuse_statement(const Statement& statement, const Place& place);
  void note_departures();
  void note_fates();

  Link& link_;
  Bookmark& bookmark_;
  std::vector<TableName> listed_;  ///< Sorted.
  std::vector<TableName> queue_;   ///< Those that needed a copy at the last survey.
  std::map<TableName, Size> sizes_;
  std::map<TableName, Error> unfit_;
  std::optional<Error> ill_fate_;
  std::set<TableName> changed_;
  std::set<TableName> moved_;
  bool warned_of_statements_ = false;
};

}  // namespace sinkd::mysql
