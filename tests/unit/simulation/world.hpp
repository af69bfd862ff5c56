#pragma once

#include <fmt/core.h>

#include <random>

#include "tests/unit/core/manual_loop.hpp"

namespace sinkd::simulation {

/// The clock, the dice, and the order in which every daemon's threads take their turns.
/// All that happens follows from the seed.
class World {
 public:
  /// If it `narrates`, it prints each note.
  World(std::uint64_t seed, bool narrates) : dice_(seed), narrates_(narrates) {}

  /// From 0 to `count` - 1.
  std::size_t roll(std::size_t count) { return dice_() % count; }
  bool chance(std::size_t percent) { return roll(100) < percent; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[roll(choices.size())];
  }
  Duration up_to(Duration longest) { return Duration(1 + roll(longest.count())); }

  /// For what the outside systems do by themselves.
  [[nodiscard]] ManualLoop& loop() { return loop_; }
  [[nodiscard]] WallTime now() const { return loop_.wall_time(); }
  void later(Duration delay, Task task) { timers_.push_back(loop_.after(delay, std::move(task))); }

  /// A daemon's loop takes turns, and follows the clock, from `admit` to `dismiss`.
  void admit(ManualLoop& loop);
  void dismiss(ManualLoop& loop) { std::erase(loops_, &loop); }

  /// Runs one task, in no time. False if all is at rest.
  bool step();
  /// Lets time pass until all is at rest and the condition holds, if it does within `patience`.
  bool pass_until(const std::function<bool()>& condition, Duration patience);
  void pass(Duration duration);

  template <typename... Values>
  void note(fmt::format_string<const Values&...> format, const Values&... values) const {
    if (narrates_) {
      tell(fmt::format(format, values...));
    }
  }
  /// The first promise that is broken stops the world.
  template <typename... Values>
  void require(bool kept, fmt::format_string<const Values&...> otherwise, const Values&... values) {
    if (!kept && violation_.empty()) {
      violation_ = fmt::format(otherwise, values...);
      note("VIOLATION: {}", violation_);
    }
  }
  [[nodiscard]] const std::string& violation() const { return violation_; }

  std::function<void()> after_step = [] {};
  std::function<void()> at_rest = [] {};
  std::size_t fault_percent = 0;  ///< Of the calls to connectors.

 private:
  void tell(std::string_view line) const;

  std::mt19937_64 dice_;
  bool narrates_;
  std::string violation_;
  ManualLoop loop_;
  std::vector<ManualLoop*> loops_{&loop_};
  std::vector<Timer> timers_;
  std::size_t favourite_ = 0;
  std::size_t steps_in_no_time_ = 0;
};

}  // namespace sinkd::simulation
