#pragma once

#include <string_view>

#include "connectors/formats/parquet/packed_cells.hpp"
#include "connectors/iceberg/format/types.hpp"

namespace sinkd::iceberg {

using formats::bytes_of;
using formats::cells_of;
using formats::Length;
using formats::Mark;
using formats::take_cell;
using formats::take_row;
using formats::value_at;

/// Of a cell that is neither a list nor a float.
Scalar scalar_in(std::string_view cell, const Column& type);

}  // namespace sinkd::iceberg
