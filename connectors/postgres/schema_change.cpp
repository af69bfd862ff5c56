#include "connectors/postgres/schema_change.hpp"

#include <fmt/format.h>

#include "connectors/postgres/gaps.hpp"

namespace sinkd::postgres {
namespace {

/// Like `added note, dropped total`; empty if none that is taken differs.
std::string difference(const std::vector<Declaration>& before,
                       const std::vector<Declaration>& after, const Choice& choice) {
  Names changes;
  for (const Declaration& column : after) {
    const auto old = std::ranges::find(before, column.name, &Declaration::name);
    if (choice.takes(column.name) && (old == before.end() || *old != column)) {
      changes.push_back((old == before.end() ? "added " : "changed the type of ") + column.name);
    }
  }
  for (const Declaration& column : before) {
    if (choice.takes(column.name) &&
        std::ranges::find(after, column.name, &Declaration::name) == after.end()) {
      changes.push_back("dropped " + column.name);
    }
  }
  return fmt::to_string(fmt::join(changes, ", "));
}

}  // namespace

void note_replaced_columns(TableRecord& record, const TableFacts& before, const TableFacts& now,
                           const Options& options) {
  const Choice& choice = options.choice_for(record.schema, record.name);
  for (std::size_t place = 0; place < std::min(before.attributes.size(), now.attributes.size());
       ++place) {
    const Attribute& was = before.attributes[place];
    const Attribute& is = now.attributes[place];
    if (record.has_begun() && was.number != is.number && was.declaration == is.declaration &&
        choice.takes(is.declaration.name)) {
      record.doubt =
          fmt::format("its column '{}' was dropped and added again", is.declaration.name);
    }
  }
}

Result<> allow_shape(const Shape& shape, const Relation& relation, const TableRecord& record,
                     const Options& options, const Log& log) {
  if (shape.table->key.size() != record.key.size()) {
    return fail(
        beyond_repair(options, record, "was changed at a time when it lacked a column of its key"));
  }
  if (record.cursor.stage == Cursor::Stage::partial && shape.order != record.cursor.order) {
    return fail(beyond_repair(
        options, record, "is partly copied, and the columns that order its rows have changed"));
  }
  if (!record.has_begun() || record.columns == relation.columns) {
    return {};
  }
  const std::string changes =
      difference(record.columns, relation.columns, options.choice_for(record.schema, record.name));
  if (changes.empty()) {
    return {};
  }
  const std::string news =
      fmt::format("the columns of {} have changed: {}", record.full_name(), changes);
  const std::string command = reset_command(options, record);
  if (options.stall_on_schema_change) {
    return fail(lasting_error(
        news, {"To go on with the new columns, set `on_schema_change: evolve` and reload.",
               fmt::format("To copy the table again with them, run {}.", command)}));
  }
  log(LogLevel::warning,
      fmt::format("{}. Rows that were delivered are not sent again, even if a default or a "
                  "conversion has altered them; {} does that",
                  news, command));
  return {};
}

}  // namespace sinkd::postgres
