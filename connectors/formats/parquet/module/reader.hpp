#pragma once

#include "connectors/formats/parquet/parquet.hpp"

namespace sinkd::formats {

/// See `Parquet::read`.
Result<> read_parquet(const NumberedColumns& columns, const StoredBytes& file,
                      const TakeRows& take);

}  // namespace sinkd::formats
