#include "connectors/formats/records.hpp"

#include <algorithm>
#include <utility>

namespace sinkd::formats {

void Records::grow(std::size_t needed) {
  capacity_ = std::max(needed, 2 * capacity_);
  auto larger = std::make_unique_for_overwrite<Bytes>(capacity_);
  std::copy_n(data(), bytes(), larger.get());
  buffer_ = std::move(larger);
}

}  // namespace sinkd::formats
