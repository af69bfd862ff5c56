#pragma once

#include "connectors/iceberg/delivery/fitting.hpp"

namespace sinkd::iceberg {

/// One of the table's specs if it partitions in that way, or else a new one. The error's cause is a
/// predicate of the table.
Result<Spec> fit_spec(const Partitioning& wanted, const Fitting& fitting, const Metadata& table);

}  // namespace sinkd::iceberg
