#include "core/supervisor/bad_records.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sinkd {
namespace {

Error blocked(const JobPlan& plan, const std::string& position, const Refusal& refusal) {
  Error error{.system = plan.destination.system,
              .cause = fmt::format("cannot deliver the record in {}: {}", position, refusal.reason),
              .hints = refusal.hints,
              .recovery = Recovery::needs_operator};
  error.hints.push_back(fmt::format(
      "To go on without it, run `sinkd skip {} --yes`, or set `on_bad_record: skip`.", plan.name));
  return error;
}

}  // namespace

std::expected<std::vector<Rejection>, Blockage> judge_refusals(
    const Dataflow& flow, const Batch& batch, const std::vector<Refusal>& refusals) {
  std::vector<Rejection> rejections;
  for (const Refusal& refusal : refusals) {
    const Row& row = batch.rows.at(refusal.row);
    const Origin& origin = batch.origins.at(row.origin);
    const std::string id =
        fmt::format("{}/{}/{}", flow.ledger.generation(), origin.id, row.position);
    const std::string position = fmt::format("{} at offset {}", origin.name, row.position);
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
                          .table = batch.tables.at(row.table)->name});
  }
  return rejections;
}

bool passes(const Batch& batch, const Blocker& blocker) {
  return std::ranges::any_of(batch.rows, [&](const Row& row) {
    return row.position >= blocker.position && batch.origins[row.origin].id == blocker.origin_id;
  });
}

}  // namespace sinkd
