#include "core/supervisor/bad_records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sinkd {
namespace {

Error blocked(const JobPlan& plan, const std::string& position, const Refusal& refusal) {
  Error error{.system = plan.destination.system,
              .cause = fmt::format("cannot deliver the record in {}: {}", position, refusal.reason),
              .hints = refusal.hints,
              .recovery = Recovery::needs_operator};
  const std::string command = fmt::format("run `sinkd skip {} --yes`, or ", plan.name);
  error.hints.push_back(
      fmt::format("To go on without it, {}set `on_bad_record: skip`.", plan.stream ? "" : command));
  return error;
}

/// Empty if the row has none.
std::string key_text(const Batch& batch, const Row& row) {
  const Table& table = *batch.tables.at(row.table);
  if (table.key.empty() || row.op == Op::truncate) {
    return {};
  }
  const auto cells = row.op == Op::remove ? batch.before(row) : batch.after(row);
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const std::size_t column : table.key) {
    names.push_back(table.columns[column].name);
    values.emplace_back(cells[column].has_value() ? batch.text(cells[column]) : "null");
  }
  return key_label(names, values);
}

/// A copied row's position shifts as its table is written, so its key or its values name it.
std::uint64_t number_of(const Batch& batch, const Row& row) {
  if (row.op != Op::read) {
    return row.position;
  }
  const std::vector<std::size_t>& key = batch.tables.at(row.table)->key;
  const auto cells = batch.after(row);
  std::string values;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column].has_value() && (key.empty() || std::ranges::count(key, column) > 0)) {
      values += batch.text(cells[column]);
    }
    values += '\0';
  }
  return std::hash<std::string>()(values);
}

}  // namespace

std::expected<std::vector<Rejection>, Blockage> judge_refusals(
    const Dataflow& flow, const Batch& batch, const std::vector<Refusal>& refusals) {
  std::vector<Rejection> rejections;
  for (const Refusal& refusal : refusals) {
    const Row& row = batch.rows.at(refusal.row);
    const Origin& origin = batch.origins.at(row.origin);
    const std::string id =
        fmt::format("{}/{}/{}", flow.ledger.generation(), origin.id, number_of(batch, row));
    const std::string table = batch.tables.at(row.table)->full_name();
    const std::string key = key_text(batch, row);
    const std::string position =
        fmt::format("{} at {} {}{}", origin.name, origin.unit, row.position,
                    key.empty() ? "" : fmt::format(" ({}, key {})", table, key));
    if (flow.plan.on_bad_record == OnBadRecord::stall && !flow.hindsight.may_skip.contains(id)) {
      return std::unexpected(Blockage{.blocker = {.record_id = id,
                                                  .origin_id = origin.id,
                                                  .position = row.position,
                                                  .rows_before = refusal.row},
                                      .error = blocked(flow.plan, position, refusal)});
    }
    rejections.push_back({.record_id = id,
                          .position = position,
                          .reason = refusal.reason,
                          .table = table,
                          .key = key});
  }
  return rejections;
}

bool passes(const Batch& batch, const Blocker& blocker) {
  return std::ranges::any_of(batch.rows, [&](const Row& row) {
    return row.position >= blocker.position && batch.origins[row.origin].id == blocker.origin_id;
  });
}

}  // namespace sinkd
