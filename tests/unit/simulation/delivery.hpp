#pragma once

#include "tests/unit/core/fakes.hpp"
#include "tests/unit/simulation/world.hpp"

namespace sinkd::simulation {

/// One job's log and topic, and the judge of each commit: every line arrives once and in order,
/// unless a user has asked for something else. It believes nothing that a daemon says.
class Delivery {
 public:
  struct Run {
    bool fresh = false;
    std::uint64_t limit = 0;
    std::uint64_t events = 0;
    bool joined = false;   ///< It has committed.
    bool revived = false;  ///< See `end_is_forgotten`.
  };

  Delivery(World& world, std::string name)
      : systems{.loop = world.loop()}, world_(world), name_(std::move(name)) {}

  void append(std::size_t count, bool with_poison);

  // What users have asked for.
  void allow_reset(Start start);
  void allow_skips(std::size_t count) { skips_allowed_ += count; }
  void run_began(const std::string& id, bool fresh, std::uint64_t event_limit);
  /// The next run must begin again.
  void load_finished() { spent_ = Spent::surely; }
  /// A daemon has died with something unsaved, which may be the end of a load.
  void doubt_the_last_load() { spent_ = Spent::perhaps; }
  /// A daemon has died before it could save that this run ended and another began. The next one
  /// takes it up again, and its count and its fresh start with it.
  void end_is_forgotten(const std::string& id);

  // What the systems are told.
  void committed();
  void acknowledged(const Delta& delta);

  /// The lines before this one are committed, or rightly passed by.
  [[nodiscard]] std::size_t position() const { return position_.value_or(0); }
  [[nodiscard]] bool caught_up() const { return position_ == systems.lines.size(); }
  [[nodiscard]] bool at_poison() const;
  /// Rises each time that it begins.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] const Run& run(const std::string& id) { return runs_[id]; }
  [[nodiscard]] bool knows(const std::string& run) const { return runs_.contains(run); }
  /// As `Rejection::record_id` names them.
  [[nodiscard]] const std::vector<std::string>& skipped() const { return skipped_; }

  FakeSystems systems;

 private:
  enum class Spent : std::uint8_t { no, perhaps, surely };

  void judge_beginning(std::uint64_t generation, Run& run);
  void judge_records(std::size_t end, Run& run);

  World& world_;
  std::string name_;
  std::uint64_t generation_ = 0;
  std::optional<std::size_t> position_;
  std::size_t records_judged_ = 0;
  std::size_t resets_allowed_ = 0;
  std::size_t skips_allowed_ = 0;
  bool present_allowed_ = false;
  Spent spent_ = Spent::no;
  std::map<std::string, Run> runs_;
  std::vector<std::string> skipped_;
};

}  // namespace sinkd::simulation
