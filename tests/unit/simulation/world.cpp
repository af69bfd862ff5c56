#include "tests/unit/simulation/world.hpp"

#include <algorithm>

#include "core/store/records.hpp"

namespace sinkd::simulation {

void World::admit(ManualLoop& loop) {
  loop.set_clock(loop_.now());
  loops_.push_back(&loop);
}

bool World::step() {
  constexpr std::size_t most_steps_in_no_time = 20'000;
  require(++steps_in_no_time_ < most_steps_in_no_time, "a daemon spins, and no time passes");
  // A favourite that lasts lets one thread get far ahead of the others.
  favourite_ = chance(30) ? dice_() >> 1U : favourite_;
  const std::size_t count = loops_.size();
  for (std::size_t tried = 0; tried < count && violation_.empty(); ++tried) {
    if (loops_[(favourite_ + tried) % count]->run_one(favourite_ / count)) {
      after_step();
      return true;
    }
  }
  return false;
}

bool World::pass_until(const std::function<bool()>& condition, Duration patience) {
  const Instant end = loop_.now() + patience;
  while (violation_.empty()) {
    while (step()) {
    }
    at_rest();
    if (condition()) {
      return true;
    }
    if (loop_.now() == end) {
      break;
    }
    Instant next = end;
    for (ManualLoop* loop : loops_) {
      next = std::min(next, loop->next_due());
    }
    for (ManualLoop* loop : loops_) {
      loop->set_clock(next);
    }
    steps_in_no_time_ = 0;
  }
  return false;
}

void World::pass(Duration duration) {
  pass_until([] { return false; }, duration);
}

void World::tell(std::string_view line) const {
  fmt::print("{}  {}\n", time_text(now()), line);
}

}  // namespace sinkd::simulation
