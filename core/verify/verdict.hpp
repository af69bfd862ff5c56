#pragma once

#include <functional>

#include "core/verify/sides.hpp"

namespace sinkd::verify {

/// A difference, as one round sees it.
struct Verdict {
  std::uint64_t key = 0;
  std::size_t table = 0;
  Kind kind = Kind::missing;
  std::uint64_t count = 1;
  std::string_view label;
  /// What the destination has that is wrong: one for each field of a row that is different, with 0
  /// for those that are right, and otherwise just one. A mark that changes shows a row in motion.
  std::vector<Digest> marks{1};
};

/// Is given the verdicts by rising key.
using TakeVerdict = std::function<void(const Verdict&)>;

// Each compares the sorted sides, and notes in their accounts what proves nothing.
Result<> judge_rows(Sides& sides, const TakeVerdict& take);
Result<> judge_lines(Sides& sides, const Scratch& scratch, const TakeVerdict& take);

}  // namespace sinkd::verify
