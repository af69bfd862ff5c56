#pragma once

#include <deque>
#include <unordered_map>

#include "core/model/batch.hpp"

namespace sinkd::sql {

using Cells = std::span<const Cell>;

/// How a table takes rows.
enum class Way : std::uint8_t {
  appended,
  keyed,
  counted,  ///< No key: a change applies to one of the rows that equal its old row.
};

struct Addition {
  Cells cells;
  Op op = Op::insert;
};

struct Update {
  Cells before;  ///< Empty unless the key changes.
  Cells after;
};

/// The net effect of some rows on one table, to be applied in this order.
struct Effect {
  std::vector<Cells> removed;
  std::vector<Update> updated;
  std::vector<Update> replaced;  ///< Inserts whose keys may be there already.
  std::vector<Addition> added;
};

/// Sums up consecutive rows of one table, so that each key is touched once.
class Fold {
 public:
  struct Rules {
    Way way = Way::appended;
    std::vector<std::size_t> identity;  ///< The columns that tell rows apart.
    bool copies_replace = false;        ///< A copied row takes the place of one with its key.
    bool careful = false;  ///< Else an insert's key is taken to be new, and the target says if not.
  };

  Fold(const Batch& batch, const Table& table, Rules rules)
      : batch_(batch), table_(table), rules_(std::move(rules)) {}

  /// False if the row must wait until the effect so far has been applied.
  bool add(const Row& row);
  /// The effect holds until the fold is destroyed.
  Effect take();

 private:
  /// What has become of one key, or of equal rows.
  struct Net {
    Cells removed;
    Cells row;
    Cells moved_from;
    bool is_new = false;
    bool frozen = false;  ///< It takes part in a change of key.
    int count = 0;        ///< Of equal rows: how many have come, less those that have gone.
  };

  void append(const Row& row);
  void count(const Row& row);
  bool add_by_key(const Row& row);
  bool move(Cells before, Cells after);
  Net& net_of(Cells cells);
  [[nodiscard]] bool changes_key(const Row& row) const;
  /// `newer`, with what it leaves out taken from `older`.
  Cells merged(Cells older, Cells newer);

  const Batch& batch_;
  const Table& table_;
  Rules rules_;
  Effect effect_;
  std::deque<Net> nets_;
  std::unordered_map<std::string, Net*> by_identity_;
  std::deque<std::vector<Cell>> merged_;
};

}  // namespace sinkd::sql
