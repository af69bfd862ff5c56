#include "connectors/postgres/roster.hpp"

#include <fmt/core.h>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/partitions.hpp"
#include "connectors/postgres/schema_change.hpp"
#include "connectors/postgres/surprises.hpp"

namespace sinkd::postgres {

Roster::Roster(const Options& options, Session& control, Log log, const Bookmark& bookmark)
    : options_(options),
      control_(control),
      log_(std::move(log)),
      bookmark_(bookmark),
      resets_(bookmark.table_resets) {
  for (const auto& [name, record] : bookmark.tables) {
    // One that has not begun is taken on afresh, as it is now.
    if (record.has_begun()) {
      tables_.emplace(name, Tracked{.record = record});
    } else {
      record.erase(delta_);
    }
  }
}

Result<> Roster::update(const Gaps& gaps, Call& call) {
  Result<> fine = look(gaps, call);
  const Result<bool> published = fine ? publish_newcomers(call) : fail(fine.error());
  if (!published) {
    return fail(published.error());
  }
  fine = *published ? look(gaps, call) : fine;
  for (const TableFacts& table : survey_.catalog.tables) {
    if (fine && !tables_.contains(table.full_name()) &&
        !survey_.publication->membership(table).empty() &&
        entry_problems(table, survey_, options_).empty()) {
      fine = enrol(table, call);
    }
  }
  if (!fine) {
    return fine;
  }
  forget_idle_resets();
  by_oid_.clear();
  by_leaf_.clear();
  uncopied_ = 0;
  for (auto& [name, tracked] : tables_) {
    refresh(tracked);
    uncopied_ += tracked.needs_copy() ? 1 : 0;
    if (tracked.record.membership != TableRecord::left) {
      by_oid_[tracked.record.oid] = &tracked;
      for (const auto& [leaf, file] : tracked.record.leaves) {
        by_leaf_[leaf] = &tracked;
      }
    }
  }
  surprises_ = surprises(survey_, options_);
  return std::exchange(first_update_, false) || !copied() ? estimate(call) : fine;
}

Result<> Roster::look(const Gaps& gaps, Call& call) {
  Result<Survey> survey = Survey::take(control_, options_, call);
  if (!survey) {
    return fail(survey.error());
  }
  Result<> fine = gaps.in_publication(bookmark_, *survey);
  for (const auto& [name, tracked] : tables_) {
    fine = fine ? gaps.in_table(tracked.record, *survey) : fine;
  }
  survey_ = std::move(*survey);
  return fine;
}

Result<bool> Roster::publish_newcomers(Call& call) {
  obstacles_ = missing_tables(survey_, options_);
  bool published = false;
  bool locked_out = false;
  for (const TableFacts& table : survey_.catalog.tables) {
    const auto known = tables_.find(table.full_name());
    if (known != tables_.end() && known->second.record.oid == table.oid) {
      continue;
    }
    const Errors problems = entry_problems(table, survey_, options_);
    append(obstacles_, problems);
    if (!problems.empty() || locked_out || !survey_.publication->membership(table).empty()) {
      continue;
    }
    const Result<> added = publish(control_, options_.publication, table, call);
    if (!added && control_.sqlstate() == lock_not_available) {
      locked_out = true;
      obstacles_.push_back(added.error());
      obstacles_.back().hints = {"Another session holds a lock on it; `pg_locks` shows which."};
    } else if (!added && control_.sqlstate() != undefined_table) {
      return fail(added.error());
    }
    published = true;
    call.moved("publishing tables");
  }
  return published;
}

Result<> Roster::enrol(const TableFacts& table, Call& call) {
  const std::string name = table.full_name();
  const auto reset = resets_.extract(table_prefix(name));
  const bool was_reset = !reset.empty();
  const bool skips_copy = (was_reset ? reset.mapped() : bookmark_.begun) == Start::present;
  Bookmark::forget_table_reset(table_prefix(name), delta_);
  TableRecord record{
      .oid = table.oid,
      .schema = table.schema,
      .name = table.name,
      .membership = survey_.publication->membership(table),
      .publication_version = survey_.publication->version,
      .key = key_of(table, options_.choice_for(table.schema, table.name)),
      .columns = relation_of(table, survey_).columns,
      .leaves = files_of(table.leaves),
      .cursor = {.stage = skips_copy ? Cursor::Stage::done : Cursor::Stage::waiting}};
  if (skips_copy && (was_reset || bookmark_.reset)) {
    const Result<Lsn> head = note_head(control_, call);
    if (!head) {
      return fail(head.error());
    }
    record.since = *head;
  }
  if (bookmark_.position && !bookmark_.tables.contains(name)) {
    log_(LogLevel::info, fmt::format("taking on the table {}", name));
  }
  record.write(delta_);
  tables_.emplace(name, Tracked{.record = std::move(record)});
  return {};
}

/// A table that is made later under that name is a new one, and is copied.
void Roster::forget_idle_resets() {
  std::erase_if(resets_, [this](const auto& reset) {
    const bool idle = std::ranges::none_of(survey_.catalog.listings, [&](const auto& entry) {
      return table_prefix(entry.second.full_name()) == reset.first;
    });
    if (idle) {
      Bookmark::forget_table_reset(reset.first, delta_);
    }
    return idle;
  });
}

void Roster::refresh(Tracked& tracked) {
  TableRecord record = tracked.record;
  const TableFacts* const table = survey_.find(record.full_name());
  if (table != nullptr && tracked.facts) {
    note_replaced_columns(record, *tracked.facts, *table, options_);
  }
  if (table == nullptr ? tracked.facts.has_value() : tracked.facts != *table) {
    tracked.facts = table == nullptr ? std::nullopt : std::optional(*table);
    ++tracked.edition;
  }
  if (!options_.selection.takes(record.schema, record.name) ||
      survey_.has_become_partition(record.oid)) {
    record.membership = TableRecord::left;
  }
  if (table != nullptr) {
    note_leaves(record, table->leaves);
  }
  const std::string& version = survey_.publication->version;
  if (std::exchange(record.publication_version, version) != version && record.has_begun()) {
    record.doubt = "the publication was altered, and may have left out changes for a time";
  }
  if (record != tracked.record) {
    tracked.record = std::move(record);
    tracked.record.write(delta_);
  }
}

Result<> Roster::estimate(Call& call) {
  Result<std::map<Oid, Size>> sizes = estimate_sizes(control_, survey_.catalog, call);
  if (!sizes) {
    return fail(sizes.error());
  }
  for (const auto& [oid, tracked] : by_oid_) {
    tracked->size = (*sizes)[oid];
  }
  return {};
}

Result<> Roster::prune(Call& call) {
  if (!options_.own_publication || !survey_.publication->owned) {
    return {};
  }
  std::map<Oid, Publication::Member>& members = survey_.publication->members;
  for (const auto& [oid, listing] : survey_.catalog.listings) {
    if (!members.contains(oid) || by_oid_.contains(oid)) {
      continue;
    }
    Result<> dropped = unpublish(control_, options_.publication, listing, call);
    if (!dropped) {
      // The next update tries again.
      const bool passing =
          control_.sqlstate() == lock_not_available || control_.sqlstate() == undefined_table;
      return passing ? Result<>() : dropped;
    }
    members.erase(oid);
    call.moved("unpublishing tables");
  }
  return {};
}

Result<Shape> Roster::adopt(Tracked& tracked, const Relation& relation, Call& call) {
  std::set<Oid> other_types;
  for (const Declaration& column : relation.columns) {
    const Attribute* const now = tracked.facts ? tracked.facts->find(column.name) : nullptr;
    if (now == nullptr || now->declaration != column) {
      other_types.insert(column.type);
    }
  }
  const Result<Types> types =
      other_types.empty() ? Types() : Types::load(control_, other_types, call);
  if (!types) {
    return fail(types.error());
  }
  Shape shape = Shape::of(relation, tracked, *types, options_, survey_.database);
  TableRecord& record = tracked.record;
  if (const Result<> allowed = allow_shape(shape, relation, record, options_, log_); !allowed) {
    return fail(allowed.error());
  }
  if (std::exchange(record.columns, relation.columns) != relation.columns) {
    record.write(delta_);
  }
  tracked.table = shape.table;
  return shape;
}

Tables Roster::settled_tables() {
  Tables tables;
  for (auto& [name, tracked] : tables_) {
    const Relation now = tracked.facts ? relation_of(*tracked.facts, survey_) : Relation();
    if (now.columns == tracked.record.columns) {
      tracked.table = Shape::of(now, tracked, {}, options_, survey_.database).table;
      tables.push_back(tracked.table);
    }
  }
  return tables;
}

Result<Tables> Roster::settle_tables(Call& call) {
  Tables tables;
  for (auto& [name, tracked] : tables_) {
    if (!tracked.facts || tracked.needs_copy() || tracked.record.membership == TableRecord::left) {
      continue;
    }
    const TableRef delivered = tracked.table;
    const Result<Shape> shape = adopt(tracked, relation_of(*tracked.facts, survey_), call);
    if (!shape) {
      return fail(shape.error());
    }
    if (shape->table != delivered) {
      tables.push_back(shape->table);
      ++tracked.edition;
    }
  }
  return tables;
}

Tracked* Roster::find(Oid table) const {
  for (const auto* index : {&by_oid_, &by_leaf_}) {
    if (const auto found = index->find(table); found != index->end()) {
      return found->second;
    }
  }
  return nullptr;
}

std::vector<Tracked*> Roster::to_copy() {
  std::vector<Tracked*> tables;
  for (auto& [name, tracked] : tables_) {
    if (tracked.needs_copy()) {
      tables.push_back(&tracked);
    }
  }
  return tables;
}

bool Roster::any_row_copied() const {
  return std::ranges::any_of(tables_,
                             [](const auto& entry) { return entry.second.record.cursor.rows > 0; });
}

void Roster::cursor_moved(Tracked& tracked) {
  moved_.insert(&tracked);
  if (tracked.record.cursor.stage == Cursor::Stage::done) {
    --uncopied_;
    ++tracked.edition;
  }
}

void Roster::truncated(Tracked& tracked) {
  tracked.record.cursor.repeats = 0;
  note_truncate(tracked.record);
  tracked.record.write(delta_);
}

Delta Roster::take_delta() {
  for (const Tracked* tracked : std::exchange(moved_, {})) {
    tracked->record.write_cursor(delta_);
  }
  return std::exchange(delta_, {});
}

void Roster::describe(Health& health) const {
  health.warnings = surprises_;
  for (const auto& [name, tracked] : tables_) {
    const TableRecord& record = tracked.record;
    if (record.membership == TableRecord::left) {
      continue;
    }
    health.retained_bytes += tracked.size.bytes;
    if (!tracked.facts) {
      health.warnings.push_back(
          fmt::format("{} has been dropped; its delivered rows stay, and {} forgets it", name,
                      reset_command(options_, record)));
    } else if (!record.doubt.empty()) {
      health.warnings.push_back(
          fmt::format("{} may differ from what was delivered, since {}; {} copies it again", name,
                      record.doubt, reset_command(options_, record)));
      health.doubts.push_back(health.warnings.back());
    }
    if (!copied()) {
      const std::uint64_t rows = record.cursor.rows;
      health.copies.push_back(
          {.table = name,
           .rows = rows,
           .rows_estimated = tracked.needs_copy() ? std::max(rows, tracked.size.rows) : rows,
           .done = !tracked.needs_copy()});
    }
  }
}

}  // namespace sinkd::postgres
