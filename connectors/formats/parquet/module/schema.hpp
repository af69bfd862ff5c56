#pragma once

#include <parquet/schema.h>

#include "connectors/formats/parquet/parquet.hpp"

namespace sinkd::formats {

/// A decimal with an id is stored as narrowly as it can be, which Iceberg demands.
std::shared_ptr<parquet::schema::GroupNode> schema_of(const NumberedColumns& columns);

}  // namespace sinkd::formats
