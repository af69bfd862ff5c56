#include "connectors/sql/fold.hpp"

#include <algorithm>
#include <utility>

namespace sinkd::sql {

bool Fold::add(const Row& row) {
  const bool is_plain_copy =
      row.op == Op::read && (rules_.way != Way::keyed || !rules_.copies_replace);
  if (rules_.way == Way::appended || is_plain_copy) {
    if (nets_.empty()) {
      append(row);
    }
    return nets_.empty();
  }
  if (!effect_.added.empty()) {
    return false;
  }
  if (rules_.way == Way::counted) {
    count(row);
    return true;
  }
  return add_by_key(row);
}

void Fold::append(const Row& row) {
  if (row.op == Op::truncate) {
    effect_.added.push_back(
        {.cells = merged_.emplace_back(table_.columns.size(), Cell::null()), .op = row.op});
  } else if (row.op == Op::remove) {
    effect_.added.push_back({.cells = batch_.before(row), .op = row.op});
  } else if (changes_key(row)) {
    effect_.added.push_back({.cells = batch_.before(row), .op = Op::remove});
    effect_.added.push_back({.cells = batch_.after(row), .op = Op::insert});
  } else {
    effect_.added.push_back({.cells = batch_.after(row), .op = row.op});
  }
}

void Fold::count(const Row& row) {
  const Cells before = row.before == Row::no_cells ? Cells() : batch_.before(row);
  if (!before.empty()) {
    Net& net = net_of(before);
    net.row = before;
    --net.count;
  }
  if (row.op != Op::remove) {
    const Cells after = merged(before, batch_.after(row));
    Net& net = net_of(after);
    net.row = after;
    ++net.count;
  }
}

bool Fold::add_by_key(const Row& row) {
  if (changes_key(row)) {
    return move(batch_.before(row), merged(batch_.before(row), batch_.after(row)));
  }
  Cells cells = row.op == Op::remove ? batch_.before(row) : batch_.after(row);
  if (row.op == Op::update && row.before != Row::no_cells) {
    cells = merged(batch_.before(row), cells);
  }
  Net& net = net_of(cells);
  if (net.frozen) {
    return false;
  }
  if (row.op == Op::remove) {
    net = {.removed = cells};
  } else if (row.op == Op::update) {
    net.row = merged(net.row, cells);
  } else {
    net.row = cells;
    net.is_new = true;
    rules_.careful = rules_.careful || row.op == Op::read;
  }
  return true;
}

/// It stays an update, so that the row keeps the values that the source has left out.
bool Fold::move(Cells before, Cells after) {
  const std::size_t touched = nets_.size();
  Net& from = net_of(before);
  Net& to = net_of(after);
  if (nets_.size() != touched + 2) {
    return false;
  }
  from = {.frozen = true};
  to = {.row = after, .moved_from = before, .frozen = true};
  return true;
}

Effect Fold::take() {
  for (const Net& net : nets_) {
    if (rules_.way == Way::counted) {
      effect_.removed.insert(effect_.removed.end(), std::max(0, -net.count), net.row);
      effect_.added.insert(effect_.added.end(), std::max(0, net.count), {.cells = net.row});
      continue;
    }
    if (!net.removed.empty()) {
      effect_.removed.push_back(net.removed);
    }
    if (net.row.empty()) {
      continue;
    }
    if (net.is_new && !rules_.careful) {
      effect_.added.push_back({.cells = net.row});
    } else {
      (net.is_new ? effect_.replaced : effect_.updated)
          .push_back({.before = net.moved_from, .after = net.row});
    }
  }
  nets_.clear();
  by_identity_.clear();
  return std::exchange(effect_, {});
}

Fold::Net& Fold::net_of(Cells cells) {
  std::string identity;
  for (const std::size_t column : rules_.identity) {
    const Cell cell = cells[column];
    identity += cell.has_value() ? std::to_string(cell.size) : "";
    identity += ':';
    identity += cell.has_value() ? batch_.text(cell) : "";
  }
  Net*& net = by_identity_[std::move(identity)];
  if (net == nullptr) {
    net = &nets_.emplace_back();
  }
  return *net;
}

bool Fold::changes_key(const Row& row) const {
  if (row.op != Op::update || row.before == Row::no_cells) {
    return false;
  }
  return std::ranges::any_of(table_.key, [&](std::size_t column) {
    const Cell before = batch_.before(row)[column];
    const Cell after = batch_.after(row)[column];
    if (before.has_value() && after.has_value()) {
      return batch_.text(before) != batch_.text(after);
    }
    return before != after && before != Cell::absent() && after != Cell::absent();
  });
}

Cells Fold::merged(Cells older, Cells newer) {
  if (older.empty() || std::ranges::find(newer, Cell::absent()) == newer.end()) {
    return newer;
  }
  std::vector<Cell>& cells = merged_.emplace_back(newer.begin(), newer.end());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = cells[column] == Cell::absent() ? older[column] : cells[column];
  }
  return cells;
}

}  // namespace sinkd::sql
