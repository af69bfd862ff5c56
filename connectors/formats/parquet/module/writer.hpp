#pragma once

#include "connectors/formats/parquet/parquet.hpp"

namespace sinkd::formats {

/// See `Parquet::write`.
Result<> write_parquet(const std::vector<Column>& columns, const PackedRows& rows,
                       const WriteBytes& write);

}  // namespace sinkd::formats
