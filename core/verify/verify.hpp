#pragma once

#include <functional>
#include <set>

#include "core/model/plan.hpp"
#include "core/verify/sides.hpp"

namespace sinkd::verify {

/// The records that a job has skipped on purpose.
struct Rejections {
  /// Each one's table, and its key or else its position.
  std::multiset<std::pair<std::string, std::string>> named;
  std::map<std::string, std::uint64_t> unnamed;  ///< How many rows, by table.
};

struct Terms {
  /// Waits until the job has committed all that its source holds now. If it is not running,
  /// returns at once with what it is instead, like "is paused".
  std::function<Result<std::string>()> catch_up;
  Rejections rejections;
  Scratch scratch;
  std::size_t most_listed = 100;  ///< Of each kind of difference.
  Duration patience = std::chrono::seconds(30);
  /// Until rechecks have taken this long, there are more of them.
  Duration thoroughness = std::chrono::seconds(10);
};

/// Compares a job's destination with its source, in bounded memory, and changes neither. It blocks.
Result<Report> compare(const JobPlan& plan, const JobContext& context, const Terms& terms,
                       Meter& meter);

}  // namespace sinkd::verify
