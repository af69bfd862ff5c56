#include "connectors/mysql/source/roster.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

#include "connectors/mysql/source/prerequisites.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto made_again = "was dropped or renamed, and another table has its name";
constexpr auto left_the_job = "was left out of the job for a time";

bool is_absent(const TableRecord& record) {
  return record.fate == TableRecord::dropped || record.fate == TableRecord::set_aside;
}

/// All of one statement's edits name the columns as they were before it.
void apply_edits(const std::vector<Edit>& edits, TableRecord& record) {
  const std::vector<ColumnRecord> before = record.columns;
  for (const Edit& edit : edits) {
    const auto is_named = [&](const ColumnRecord& it) {
      return boost::iequals(it.name, edit.column);
    };
    const auto old = std::ranges::find_if(before, is_named);
    const auto now = std::ranges::find(record.columns, old == before.end() ? 0 : old->number,
                                       &ColumnRecord::number);
    if (edit.kind == Edit::Kind::drop && now != record.columns.end()) {
      record.columns.erase(now);
    } else if (edit.kind == Edit::Kind::rename && now != record.columns.end()) {
      now->name = edit.value;
    } else if (edit.kind >= Edit::Kind::add && std::ranges::none_of(record.columns, is_named)) {
      record.columns.push_back(
          {.name = edit.column, .number = ++record.last_number, .addition = edit});
      const auto is_its_like = [&](const std::string& it) {
        return it.starts_with(edit.column + ' ');
      };
      if (std::ranges::any_of(record.delivered, is_its_like)) {
        record.doubt =
            fmt::format("its column '{}' has given way to another of that name", edit.column);
      }
    }
  }
}

}  // namespace

void Roster::note_departures() {
  const auto is_void = [&](const auto& entry) {
    return !entry.second.has_begun() && !std::ranges::binary_search(listed_, entry.first);
  };
  for (auto& entry : bookmark_.tables) {
    auto& [name, record] = entry;
    if (is_void(entry)) {
      changed_.insert(name);
    } else if (record.fate.empty() && !selects(link_.options.selection, name.schema, name.name)) {
      set_fate(&record, left_the_job);
    }
  }
  std::erase_if(bookmark_.tables, is_void);
}

Result<> Roster::survey(Call& call, const std::function<bool(const TableName&)>& skips,
                        const Place& present) {
  auto names = list_tables(link_.control, link_.options.selection, call);
  if (!names) {
    return fail(names.error());
  }
  listed_ = std::move(*names);
  note_departures();
  std::vector<TableName> due;
  for (const TableName& name : listed_) {
    const auto [entry, is_new] = bookmark_.tables.try_emplace(name, TableRecord{.name = name});
    TableRecord& record = entry->second;
    const bool is_skipped = is_new && skips && skips(name);
    const auto found = is_skipped || unfit_.contains(name) ? inspect(record, call) : std::nullopt;
    if (!found) {
      return fail(found.error());
    }
    if (*found && is_skipped) {
      std::ignore = adopt(record, (*found)->second);
      record.cursor.stage = Cursor::Stage::done;
      record.since = present;
    }
    if (is_new) {
      changed_.insert(name);
    }
    if (record.needs_copy()) {
      due.push_back(name);
    }
  }
  note_fates();
  const bool has_news =
      !std::ranges::all_of(due, [&](const auto& it) { return std::ranges::count(queue_, it) > 0; });
  auto queue = has_news ? parents_first(link_.control, due, call) : queue_;
  if (!queue) {
    return fail(queue.error());
  }
  queue_ = std::move(*queue);
  std::erase_if(queue_, [&](const TableName& it) { return !needs_copy(it); });
  return {};
}

Result<std::optional<std::pair<Facts, Shape>>> Roster::inspect(TableRecord& record, Call& call) {
  unfit_.erase(record.name);
  Result<std::optional<Facts>> facts = Facts::read(link_.control, record.name, call);
  if (facts && !*facts) {
    return std::nullopt;
  }
  Result<Shape> shape = facts ? require_fit(**facts, link_, call) : fail(facts.error());
  if (!shape && shape.error().recovery == Recovery::retry) {
    return fail(shape.error());
  }
  if (!shape) {
    unfit_.emplace(record.name, shape.error());
    return std::nullopt;
  }
  sizes_[record.name] = {.rows = (*facts)->rows, .bytes = (*facts)->bytes};
  return std::pair(std::move(**facts), std::move(*shape));
}

Result<Tables> Roster::shapes(bool at_head, Call& call) {
  Tables tables;
  for (const TableName& name : listed_) {
    TableRecord& record = at(name);
    const auto found = record.fate.empty() ? inspect(record, call) : std::nullopt;
    if (!found) {
      return fail(found.error());
    }
    if (!*found) {
      continue;
    }
    const Shape& shape = (*found)->second;
    const bool is_unchanged =
        std::ranges::equal(shape.columns, record.columns, [](const auto& now, const auto& then) {
          return now.name == then.name && now.type() == then.type;
        });
    if (at_head || is_unchanged || !record.has_begun()) {
      if (const Result<> adopted = adopt(record, shape); !adopted) {
        return fail(adopted.error());
      }
      tables.push_back(shape.table);
    }
  }
  return tables;
}

Result<> Roster::adopt(TableRecord& record, const Shape& shape) {
  Delta before;
  Delta after;
  record.write(before);
  Result<> adopted = shape.adopt(record, link_);
  record.write(after);
  if (before != after) {
    changed_.insert(record.name);
  }
  return adopted;
}

TableRecord* Roster::begun(const TableName& table, const Place& place) {
  const auto found = bookmark_.tables.find(table);
  const bool counts =
      found != bookmark_.tables.end() && found->second.has_begun() && found->second.since <= place;
  return counts ? &found->second : nullptr;
}

TableRecord* Roster::follower(const TableName& table, const Place& place) {
  TableRecord* const record = begun(table, place);
  return record != nullptr && record->fate.empty() ? record : nullptr;
}

TableRecord* Roster::shadowed(const TableName& shadow, const Place& place) {
  const auto found = std::ranges::find_if(
      bookmark_.tables, [&](const auto& it) { return is_shadow_of(shadow, it.first); });
  return found == bookmark_.tables.end() ? nullptr : begun(found->first, place);
}

void Roster::set_fate(TableRecord* record, std::string fate) {
  if (record != nullptr && (record->fate.empty() || is_absent(*record))) {
    record->fate = std::move(fate);
    changed_.insert(record->name);
    note_fates();
  }
}

void Roster::forget_places() {
  for (auto& [name, record] : bookmark_.tables) {
    record.since = {};
    changed_.insert(name);
  }
}

void Roster::note_rows(const TableName& table) {
  if (const auto found = bookmark_.tables.find(table);
      found != bookmark_.tables.end() && is_absent(found->second)) {
    set_fate(&found->second, made_again);
  }
}

Result<> Roster::follow(const Statement& statement, const Place& place) {
  using enum Statement::Kind;
  const std::vector<TableName>& tables = statement.tables;
  if (statement.kind == writes_rows) {
    return refuse_statement(statement, place);
  }
  for (const TableName& name : std::views::keys(bookmark_.tables)) {
    const bool is_named = std::ranges::count(tables, name) > 0;
    if ((statement.kind == drop_database && name.schema == statement.name) ||
        (statement.kind == drop_tables && is_named)) {
      set_fate(follower(name, place), TableRecord::dropped);
    } else if (statement.kind == create_table && is_named) {
      set_fate(begun(name, place), made_again);
    } else if (statement.kind == moves_rows && is_named) {
      set_fate(follower(name, place),
               "has gained or lost rows in an ALTER TABLE, which logs none, at " + place.text());
    }
  }
  if (TableRecord* const record =
          statement.kind == create_table ? shadowed(tables[0], place) : nullptr;
      record != nullptr && !tables[0].name.ends_with("_del") && !tables[0].name.ends_with("_ghc")) {
    record->shadow_edits.clear();
    changed_.insert(record->name);
  }
  if (TableRecord* const record =
          statement.kind == feeds_shadow ? follower(tables[0], place) : nullptr) {
    record->shadow_is_fed = true;
    changed_.insert(record->name);
  }
  if (statement.kind == alter) {
    note_edits(tables[0], statement.edits, place);
  }
  for (std::size_t next = 1;
       next < tables.size() && (statement.kind == rename || statement.kind == alter); next += 2) {
    note_rename(tables[next - 1], tables[next], place);
  }
  return {};
}

void Roster::note_edits(const TableName& table, const std::vector<Edit>& edits,
                        const Place& place) {
  if (TableRecord* const record = follower(table, place)) {
    apply_edits(edits, *record);
    changed_.insert(table);
  } else if (TableRecord* const original = shadowed(table, place)) {
    original->shadow_edits.insert(original->shadow_edits.end(), edits.begin(), edits.end());
    changed_.insert(original->name);
  }
}

void Roster::note_rename(const TableName& from, const TableName& to, const Place& place) {
  if (from == to) {
    return;
  }
  set_fate(follower(from, place),
           is_shadow_of(to, from) ? TableRecord::set_aside : TableRecord::dropped);
  TableRecord* const record = begun(to, place);
  if (record == nullptr || record->fate != TableRecord::set_aside || !is_shadow_of(from, to)) {
    set_fate(record, made_again);
    return;
  }
  // Anyone might name a table so, and fill it with other rows.
  const bool is_copy = !from.name.ends_with("_new") || std::exchange(record->shadow_is_fed, false);
  if (!from.name.ends_with("_del") && !from.name.ends_with("_old")) {
    for (const Edit& edit : std::exchange(record->shadow_edits, {})) {
      apply_edits({edit}, *record);
    }
  }
  set_fate(record, is_copy ? "" : made_again);
}

Result<> Roster::refuse_statement(const Statement& statement, const Place& place) {
  for (const TableName& table : statement.tables) {
    if (follower(table, place) != nullptr) {
      return fail(lasting_error(
          fmt::format("a change to {} was logged as a statement, without its rows", name_of(table)),
          {"Find the connection that sets `binlog_format`, and leave it at ROW.",
           link_.options.copy_again(table)}));
    }
  }
  if (!std::exchange(warned_of_statements_, true)) {
    link_.job.log(
        LogLevel::warning,
        fmt::format("a change at {} was logged as a statement. It names none of the job's tables, "
                    "but what it did to them through a trigger, a view or a function is missing",
                    place.text()));
  }
  return {};
}

void Roster::note_fates() {
  ill_fate_.reset();
  const sql::Selection& selection = link_.options.selection;
  for (const auto& [name, record] : bookmark_.tables) {
    const bool is_listed = std::ranges::binary_search(listed_, name);
    const bool is_missed = selection.names(name.schema, name.name) &&
                           (record.fate == TableRecord::dropped || !is_listed);
    if (!record.fate.empty() && selection.takes(name.schema, name.name) &&
        (!is_absent(record) || is_missed)) {
      ill_fate_ = lasting_error(fmt::format("{} {}", name_of(name), record.fate),
                                {link_.options.copy_again(name)});
    }
  }
  std::vector<TableName> known(listed_);
  std::ranges::copy(std::views::keys(bookmark_.tables), std::back_inserter(known));
  if (const Errors missing = missing_tables(selection, known); !missing.empty()) {
    ill_fate_ = missing.front();
  }
}

bool Roster::needs_copy(const TableName& table) const {
  const auto found = bookmark_.tables.find(table);
  return found != bookmark_.tables.end() && found->second.needs_copy() && !unfit_.contains(table);
}

std::vector<TableName> Roster::to_copy() const {
  std::vector<TableName> tables;
  for (const bool partly : {true, false}) {
    std::ranges::copy_if(queue_, std::back_inserter(tables), [&](const TableName& it) {
      return needs_copy(it) && at(it).has_begun() == partly;
    });
  }
  return tables;
}

bool Roster::any_row_copied() const {
  return std::ranges::any_of(bookmark_.tables,
                             [](const auto& it) { return it.second.cursor.rows > 0; });
}

std::optional<Error> Roster::obstacle() const {
  const auto stands = [&](const auto& it) { return std::ranges::binary_search(listed_, it.first); };
  const auto unfit = std::ranges::find_if(unfit_, stands);
  return unfit == unfit_.end() ? ill_fate_ : unfit->second;
}

void Roster::describe(Health& health) const {
  const bool is_copying = !to_copy().empty();
  for (const auto& [name, record] : bookmark_.tables) {
    const Size size = sizes_.contains(name) ? sizes_.at(name) : Size();
    health.retained_bytes += size.bytes;
    if (is_copying && record.fate.empty()) {
      const bool done = !record.needs_copy();
      health.copies.push_back({.table = name.full(),
                               .rows = record.cursor.rows,
                               .rows_estimated = std::max(record.cursor.rows, done ? 0 : size.rows),
                               .done = done});
    }
    if (is_absent(record)) {
      health.warnings.push_back(fmt::format("{} {}", name_of(name), record.fate));
    } else if (!record.doubt.empty()) {
      health.doubts.push_back(fmt::format("{} may differ from its destination: {}. {}",
                                          name_of(name), printable(record.doubt),
                                          link_.options.copy_again(name)));
      health.warnings.push_back(health.doubts.back());
    }
  }
  if (bookmark_.tables.empty()) {
    health.warnings.emplace_back("no table matches");
  }
}

Delta Roster::take_delta() {
  Delta delta;
  for (const TableName& name : std::exchange(moved_, {})) {
    at(name).write_cursor(delta);
  }
  for (const TableName& name : std::exchange(changed_, {})) {
    if (bookmark_.tables.contains(name)) {
      at(name).write(delta);
    } else {
      TableRecord{.name = name}.erase(delta);
    }
  }
  return delta;
}

}  // namespace sinkd::mysql
