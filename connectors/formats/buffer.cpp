#include "connectors/formats/buffer.hpp"

#include <algorithm>
#include <utility>

namespace sinkd::formats {

void Buffer::grow(std::size_t needed) {
  capacity_ = std::max(needed, 2 * capacity_);
  auto larger = std::make_unique_for_overwrite<Bytes>(capacity_);
  std::copy_n(bytes_.get(), size_, larger.get());
  bytes_ = std::move(larger);
}

}  // namespace sinkd::formats
