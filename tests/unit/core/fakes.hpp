#pragma once

#include <map>
#include <set>

#include "core/model/plan.hpp"
#include "tests/unit/core/manual_loop.hpp"

namespace sinkd {

enum class Fault : std::uint8_t { fail, apply_then_fail, hang, refuse };

/// A log and a transactional topic, with scripted faults. They outlive any daemon.
struct FakeSystems {
  /// The topic refuses a line that starts with this.
  static constexpr std::string_view poison = "poison";

  void append(const std::vector<std::string>& more) {
    lines.insert(lines.end(), more.begin(), more.end());
  }
  /// A plan that moves `lines` to `records`.
  JobPlan plan(const std::string& name) { return plan(name, loop); }
  /// For a daemon that has a loop of its own, which scripted hangs do not reach.
  JobPlan plan(const std::string& name, ManualLoop& daemon_loop);

  ManualLoop& loop;

  std::vector<std::string> lines;
  std::size_t acknowledged = 0;
  std::optional<Error> obstacle;
  std::vector<std::string> doubts;
  std::vector<Loss> losses;  ///< Found again at each look.
  int tended = 0;
  std::string column = "message";  ///< Another name gives the lines another shape.
  bool announces = false;          ///< The source commits its intent before it makes a slot.
  int slots_made = 0;
  bool provisional = false;  ///< The source cannot resume, and holds back a line `slow`.

  std::vector<std::string> records;
  Progress progress;
  int topics_made = 0;
  std::vector<std::string> definitions;   ///< The column, and the records committed by then.
  std::vector<std::size_t> commit_sizes;  ///< In records, empty commits too.
  std::vector<std::string> completions;   ///< The stage, and the records committed by then.
  int writer = 0;                         ///< Each `open` fences the one before.

  /// By the call's name, such as "commit". Each strikes once.
  std::multimap<std::string, Fault> faults;
  /// These calls fail for as long as they are listed.
  std::set<std::string> broken;
};

}  // namespace sinkd
