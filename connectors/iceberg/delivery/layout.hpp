#pragma once

#include "connectors/formats/flat_rows.hpp"
#include "connectors/iceberg/format/metadata.hpp"

namespace sinkd::iceberg {

/// How one shape of a source's rows goes into files.
struct Layout {
  TableRef source;
  formats::FlatShape shape;
  Fields fields;  ///< For each of the shape's columns.
  Spec spec;
  bool upserts = false;
  bool copies_on_write = false;
  /// A copied row may have the key of another row.
  bool copies_may_collide = false;
  bool follows_spec = false;  ///< The configuration leaves the partitioning to the table's owner.
};

}  // namespace sinkd::iceberg
