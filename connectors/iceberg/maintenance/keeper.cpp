#include "connectors/iceberg/maintenance/keeper.hpp"

#include <fmt/core.h>

#include "connectors/iceberg/maintenance/expiry.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg {
namespace {

constexpr Duration first_pause = std::chrono::seconds(2);
constexpr Duration longest_pause = std::chrono::minutes(10);

}  // namespace

void Keeper::tend(const Round& round) {
  const JobContext& job = round.head.session().job;
  const std::pair before(round.head.table().current, round.pace);
  bool is_complete = true;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (std::chrono::steady_clock::now() < setbacks_[step].retry_at) {
      is_complete = false;
      continue;
    }
    const Tidied tidied = run(steps[step], round);
    if (!tidied) {
      note_failure(step, round, tidied.error());
      return;
    }
    if (*tidied) {
      setbacks_[step] = {};
      job.upkeep.add(steps[step], {.runs = 1, .files = (*tidied)->files});
      job.log(LogLevel::info,
              fmt::format("{} in '{}'", (*tidied)->text, printable(round.head.name().text())));
    }
  }
  if (compactor_.take_left_files()) {
    sweep_ = {};
  }
  if (is_complete) {
    in_order_at_ = before;
  }
}

Tidied Keeper::run(std::string_view step, const Round& round) {
  if (step == "expiry") {
    return expire_snapshots(round, retention_);
  }
  if (step == "orphans") {
    return sweep_.advance(round);
  }
  if (in_order_at_ == std::pair(round.head.table().current, round.pace)) {
    return {};
  }
  if (step == "compaction") {
    return compactor_.merge_files(round);
  }
  return step == "deletes" ? compactor_.fold_deletes(round) : Compactor::merge_manifests(round);
}

void Keeper::note_failure(std::size_t step, const Round& round, const Error& error) {
  sweep_ = {};
  if (round.head.call().stopped()) {
    return;
  }
  Setback& setback = setbacks_[step];
  setback.pause = std::clamp(2 * setback.pause, first_pause, longest_pause);
  setback.retry_at = std::chrono::steady_clock::now() + setback.pause;
  const JobContext& job = round.head.session().job;
  job.upkeep.add(steps[step], {.failures = 1});
  job.log(
      LogLevel::warning,
      fmt::format("maintenance ({}) of '{}' failed, and is put off for {}: {}", steps[step],
                  printable(round.head.name().text()), duration_text(setback.pause), error.cause));
}

}  // namespace sinkd::iceberg
