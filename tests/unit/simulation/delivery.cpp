#include "tests/unit/simulation/delivery.hpp"

#include <utility>

namespace sinkd::simulation {

void Delivery::append(std::size_t count, bool with_poison) {
  const std::size_t poisoned = with_poison ? world_.roll(count) : count;
  for (std::size_t line = 0; line < count; ++line) {
    systems.lines.push_back(fmt::format("{} {}", line == poisoned ? FakeSystems::poison : "line",
                                        systems.lines.size()));
  }
  world_.note("{}: the log ends with '{}'{}", name_, systems.lines.back(),
              with_poison ? ", and has new poison" : "");
}

void Delivery::allow_reset(Start start) {
  ++resets_allowed_;
  present_allowed_ = present_allowed_ || start == Start::present;
}

void Delivery::run_began(const std::string& id, bool fresh, std::uint64_t event_limit) {
  runs_[id] = {.fresh = fresh, .limit = event_limit};
}

void Delivery::end_is_forgotten(const std::string& id) {
  runs_[id].revived = true;
  ++resets_allowed_;
}

bool Delivery::at_poison() const {
  return position() < systems.lines.size() &&
         systems.lines[position()].starts_with(FakeSystems::poison);
}

void Delivery::committed() {
  const Progress& progress = systems.progress;
  const auto run_id = progress.find("job/run/id");
  Run& run = runs_[run_id == progress.end() ? "" : run_id->second];
  judge_beginning(std::stoull(progress.at("job/generation")), run);
  if (const auto next = progress.find("source/next"); next != progress.end()) {
    judge_records(std::stoul(next->second), run);
  }
  world_.require(records_judged_ == systems.records.size(), "{}: records arrived twice, at line {}",
                 name_, position());
  world_.note("{}: committed up to line {} of generation {}", name_, position(), generation_);
  if (systems.provisional && progress.contains("job/spent") && !progress.contains("job/hydrated")) {
    spent_ = Spent::surely;
  }
}

void Delivery::judge_beginning(std::uint64_t generation, Run& run) {
  const bool is_new = !std::exchange(run.joined, true);
  const bool owed = is_new && (run.fresh || spent_ == Spent::surely);
  if (generation == generation_) {
    world_.require(!owed, "{}: a run that was to begin again went on instead", name_);
    return;
  }
  if (!owed && generation_ > 0 && (!is_new || spent_ == Spent::no)) {
    world_.require(resets_allowed_-- > 0, "{}: it began again, and nobody had asked", name_);
  }
  world_.require(generation > generation_, "{}: its generation fell", name_);
  generation_ = generation;
  position_.reset();
  spent_ = Spent::no;
}

void Delivery::judge_records(std::size_t end, Run& run) {
  std::size_t line = position_.value_or(present_allowed_ ? end : 0);
  world_.require(line <= end, "{}: its position fell from line {} to {}", name_, line, end);
  run.events += end - line;
  world_.require(run.limit == 0 || run.revived || run.events <= run.limit,
                 "{}: a run has {} events, and its limit is {}", name_, run.events, run.limit);
  for (; line < end; ++line) {
    const std::string& due = systems.lines[line];
    if (due.starts_with(FakeSystems::poison)) {
      world_.require(skips_allowed_-- > 0, "{}: '{}' was skipped unasked", name_, due);
      skipped_.push_back(fmt::format("{}/log-1/{}", generation_, line));
    } else {
      const std::size_t index = records_judged_++;
      world_.require(index < systems.records.size() && systems.records[index] == due,
                     "{}: '{}' was lost", name_, due);
    }
  }
  position_ = end;
}

void Delivery::acknowledged(const Delta& delta) {
  const std::size_t told = std::stoul(delta.at("next").value_or(""));
  // An attempt that was left behind may speak of the generation before.
  world_.require(told <= position() || generation_ > 1,
                 "{}: the source was told to forget {} lines, and {} are committed", name_, told,
                 position());
}

}  // namespace sinkd::simulation
