#pragma once

#include "connectors/postgres/shape.hpp"
#include "core/model/log.hpp"

namespace sinkd::postgres {

/// Fails unless rows of this shape may follow those that the record has seen. Logs a change that
/// it lets through.
Result<> allow_shape(const Shape& shape, const Relation& relation, const TableRecord& record,
                     const Options& options, const Log& log);

}  // namespace sinkd::postgres
