#include "core/model/batch.hpp"

namespace sinkd {

void Batch::clear() {
  bytes.clear();
  cells.clear();
  rows.clear();
  origins.clear();
  tables.clear();
  delta.clear();
  reached = 0;
  drained = false;
  hydrated = false;
  provisional = false;
  obstacle.reset();
}

}  // namespace sinkd
