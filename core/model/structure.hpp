#pragma once

#include <string>
#include <vector>

namespace sinkd {

/// What a database's table has besides its columns and key.
struct Structure {
  /// What no copy brings along, for `check` to list: `view public.big_orders`.
  std::vector<std::string> left_behind;
};

}  // namespace sinkd
