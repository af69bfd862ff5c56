#pragma once

#include <expected>

#include "core/supervisor/dataflow.hpp"

namespace sinkd {

struct Blockage {
  Blocker blocker;  ///< Its `rows_before` counts this batch only.
  Error error;
};

/// Applies `on_bad_record` and `sinkd skip` to the rows that the destination refused: returns them
/// as rejections, or the first that may not be skipped.
std::expected<std::vector<Rejection>, Blockage> judge_refusals(
    const Dataflow& flow, const Batch& batch, const std::vector<Refusal>& refusals);

/// Whether the batch holds the blocker's row, or a later one from its origin.
bool passes(const Batch& batch, const Blocker& blocker);

}  // namespace sinkd
