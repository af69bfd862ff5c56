#pragma once

#include "connectors/iceberg/delivery/memory.hpp"
#include "core/model/structure.hpp"
#include "core/model/table.hpp"

namespace sinkd::iceberg {

/// Where one column of a new shape comes from.
struct Lineage {
  enum class Kind : std::uint8_t {
    added,
    same,      ///< Perhaps under another name.
    replaces,  ///< It has the name of a column that was dropped.
    /// Likewise, but at an unknown time: some rows may be of the one column, and some of the other.
    overlaps,
    unsure,  ///< It is either new, or the column in its place under another name.
  };

  Kind kind = Kind::added;
  const Memory::Link* link = nullptr;  ///< Unless it was added.
  int number = 0;                      ///< To remember.
};

/// A log's shapes tell only names. `structure` tells what outlasts them, but of the table as it is
/// now, which may be later than the shape.
std::vector<Lineage> trace(const std::vector<Column>& columns, const Structure* structure,
                           const std::vector<Memory::Link>& links);

}  // namespace sinkd::iceberg
