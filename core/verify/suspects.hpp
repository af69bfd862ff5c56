#pragma once

#include <optional>
#include <set>

#include "core/verify/verdict.hpp"

namespace sinkd::verify {

/// The keys that have differed in every round so far. A suspect is *stuck* while the destination
/// keeps the same wrong value: one that has caught up cannot be waiting for a change. The others
/// are in motion, and prove nothing.
class Suspects {
 public:
  struct Suspect {
    std::string table;
    Difference difference;
    bool is_stuck = false;
  };

  explicit Suspects(Scratch scratch) : scratch_(std::move(scratch)), present_(scratch_) {}

  /// A round gives all its verdicts, by rising key, and then ends.
  void begin_round();
  void add(const Verdict& verdict, const Account& account);
  Result<> end_round();

  [[nodiscard]] std::uint64_t stuck() const { return stuck_; }
  [[nodiscard]] std::uint64_t moving() const { return moving_; }
  [[nodiscard]] bool involve(const std::string& table) const { return fields_.contains(table); }
  Result<> for_each(const std::function<void(const Suspect&)>& visit);

 private:
  struct Head {
    std::uint64_t count = 0;
    std::uint32_t marks = 0;
    std::uint32_t table_size = 0;
  };

  /// Those of the last round that have this key, by kind.
  const std::map<Kind, std::vector<Digest>>& former_marks(std::uint64_t key);

  Scratch scratch_;
  int round_ = 0;
  std::optional<Sorter> former_;
  Sorter present_;
  std::optional<std::uint64_t> looked_up_;
  std::map<Kind, std::vector<Digest>> former_marks_;
  std::map<std::string, std::vector<std::string>> fields_;  ///< Of each table that has a suspect.
  std::uint64_t stuck_ = 0;
  std::uint64_t moving_ = 0;
};

}  // namespace sinkd::verify
