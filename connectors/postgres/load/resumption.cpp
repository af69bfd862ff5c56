#include "connectors/postgres/load/resumption.hpp"

#include <fmt/core.h>

#include "connectors/postgres/schema_change.hpp"

namespace sinkd::postgres {
namespace {

std::unexpected<Error> cannot_resume(const Options& options, std::string_view why,
                                     std::string undo) {
  return fail(lasting_error(
      fmt::format("the load cannot go on, since {}", why),
      {std::move(undo),
       fmt::format("To begin again, run `sinkd stream start {} --fresh`.", options.job)}));
}

Result<> resume_item(Item& item, const TableRecord& record, const Options& options,
                     const Log& log) {
  TableRecord& now = item.tracked.record;
  const std::string name = record.full_name();
  if (record.oid != now.oid) {
    return cannot_resume(
        options,
        fmt::format("the table {} was dropped and recreated, or replaced: its oid is {}, not {}",
                    name, now.oid, record.oid),
        "Put the former table back, or leave it out.");
  }
  if (record.key != now.key) {
    return cannot_resume(options, fmt::format("the key of {} has changed", name),
                         "Undo the change to `key`, or to the table.");
  }
  if (record.cursor.stage == Cursor::Stage::partial && record.cursor.order != item.shape.order) {
    return cannot_resume(
        options,
        fmt::format("{} is partly loaded, and {} changed", name,
                    options.query ? "its query has" : "the columns that order its rows have"),
        "Undo that change.");
  }
  now.cursor = record.cursor;
  return allow_shape(item.shape, {.columns = now.columns}, record, options, log);
}

/// A table that the configuration no longer takes is the user's own doing.
Result<> find_vanished(const Bookmark& bookmark, const Inventory& inventory,
                       const Options& options) {
  for (const auto& [name, record] : bookmark.tables) {
    const auto is_it = [&](const Item& item) { return item.listing.full_name() == name; };
    if (record.cursor.stage == Cursor::Stage::partial &&
        options.selection.takes(record.schema, record.name) &&
        std::ranges::none_of(inventory.items, is_it)) {
      return cannot_resume(options,
                           fmt::format("{} is partly loaded, and was dropped or renamed", name),
                           "Put it back, or list it in `exclude`.");
    }
  }
  return {};
}

}  // namespace

Result<Delta> resume(Inventory& inventory, const Progress& progress, Start start,
                     const Options& options, const Log& log) {
  Result<Bookmark> bookmark = Bookmark::parse(progress);
  if (!bookmark) {
    return fail(bookmark.error());
  }
  if (bookmark->position || bookmark->begun) {
    return cannot_resume(options, "its progress is that of a job that follows changes",
                         "Undo the edit to `mode`.");
  }
  if (!bookmark->tables.empty() && bookmark->loaded_from != inventory.server) {
    return cannot_resume(options, "this is another cluster or database, or it was recreated",
                         "If `url` points at the wrong server or database, correct it.");
  }
  if (const Result<> whole = find_vanished(*bookmark, inventory, options); !whole) {
    return fail(whole.error());
  }
  const Start begins = bookmark->reset.value_or(bookmark->loaded_from ? Start::beginning : start);
  Delta delta;
  for (Item& item : inventory.items) {
    TableRecord& record = item.tracked.record;
    const auto stored = bookmark->tables.find(record.full_name());
    const auto reset = bookmark->table_resets.find(table_prefix(record.full_name()));
    if (stored != bookmark->tables.end()) {
      if (const Result<> resumed = resume_item(item, stored->second, options, log); !resumed) {
        return fail(resumed.error());
      }
    } else if ((reset == bookmark->table_resets.end() ? begins : reset->second) == Start::present) {
      record.cursor.stage = Cursor::Stage::done;
    }
    if (record.has_begun()) {
      record.write(delta);
    }
  }
  for (const auto& [prefix, unused] : bookmark->table_resets) {
    Bookmark::forget_table_reset(prefix, delta);
  }
  if (const std::string& slot = bookmark->former.slot; !slot.empty()) {
    inventory.warnings.push_back(
        fmt::format("this job once made the slot '{}', which holds WAL until `sinkd release {} "
                    "--yes` drops it",
                    slot, options.job));
  }
  bookmark->reset.reset();
  bookmark->loaded_from = inventory.server;
  bookmark->write(delta);
  return delta;
}

}  // namespace sinkd::postgres
