#pragma once

#include "core/model/source.hpp"

namespace sinkd::sql {

/// Why a reader has stopped adding to a batch.
enum class Halt : std::uint8_t {
  more,      ///< The batch must end here, and there is more to read at once.
  quiet,     ///< Nothing more has arrived.
  at_limit,  ///< All before the given position has been read.
};

inline bool is_full(const Batch& batch, const Want& want) {
  const std::size_t bytes = batch.bytes.size() + batch.cells.size() * sizeof(Cell) +
                            batch.rows.size() * sizeof(Row) + batch.origins.size() * sizeof(Origin);
  return batch.rows.size() >= want.max_rows || (bytes >= want.max_bytes && !batch.rows.empty());
}

}  // namespace sinkd::sql
