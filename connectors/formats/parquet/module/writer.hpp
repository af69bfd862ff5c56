#pragma once

#include "connectors/formats/parquet/parquet.hpp"

namespace sinkd::formats {

/// See `Parquet::write`.
Result<> write_parquet(const std::vector<Column>& columns, const StoredBytes& rows,
                       const WriteBytes& write);

/// See `Parquet::begin`.
std::unique_ptr<ParquetWriter> begin_parquet(NumberedColumns columns, WriteBytes write);

}  // namespace sinkd::formats
