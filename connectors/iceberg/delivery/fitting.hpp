#pragma once

#include "connectors/formats/flat_rows.hpp"
#include "connectors/iceberg/delivery/memory.hpp"
#include "connectors/iceberg/delivery/parcel.hpp"
#include "connectors/iceberg/settings.hpp"

namespace sinkd::iceberg {

/// How a table takes one shape of a source's rows.
struct Fitting {
  Schema schema;  ///< The table's, with the changes that this needs.
  int last_column_id = 0;
  Fields fields;  ///< For each of the shape's columns, as files are to hold it.
  std::vector<Memory::Link> links;
  Fills fills;
};

/// `table` is blank if it is yet to be made. The error's cause is a predicate of the table.
Result<Fitting> fit_columns(const Table& source, const formats::FlatShape& shape,
                            const Metadata& table, const Memory* memory, const Settings& settings);

/// Null if files of these fields are still right for a table that someone else may have altered.
const Field* first_misfit(const Fields& fields, const Schema& schema);

}  // namespace sinkd::iceberg
