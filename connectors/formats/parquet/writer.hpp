#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/table.hpp"

namespace sinkd::formats {

/// What a row packer has made of some rows.
struct PackedRows {
  std::uint64_t size = 0;
  std::function<Result<std::string>(std::uint64_t offset, std::size_t size)> read;
};

using WriteBytes = std::function<Result<>(std::string_view bytes)>;

/// Writes one whole file, holding one row group in memory at a time. `columns` are the packer's.
Result<> write_parquet(const std::vector<Column>& columns, const PackedRows& rows,
                       const WriteBytes& write);

}  // namespace sinkd::formats
