#pragma once

#include "connectors/iceberg/delivery/parcel.hpp"
#include "connectors/iceberg/table/change.hpp"

namespace sinkd::iceberg {

/// The change that applies the parcel to the table as it is now. Writes the delete files, and the
/// rewritten data files, that this takes.
Result<Change> unpack(const Head& head, const Parcel& parcel);

}  // namespace sinkd::iceberg
