#pragma once

#include "connectors/postgres/shape.hpp"
#include "core/model/log.hpp"

namespace sinkd::postgres {

/// Fails unless rows of this shape may follow those that the record has seen. Logs a change that
/// it lets through.
Result<> allow_shape(const Shape& shape, const Relation& relation, const TableRecord& record,
                     const Options& options, const Log& log);

/// The log does not show a column that gives way to another just like it, so that raises a doubt.
void note_replaced_columns(TableRecord& record, const TableFacts& before, const TableFacts& now,
                           const Options& options);

}  // namespace sinkd::postgres
