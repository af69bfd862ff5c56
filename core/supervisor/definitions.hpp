#pragma once

#include "core/supervisor/dataflow.hpp"

// What the destination is told of the tables, between commits. What it learns goes into the ledger.

namespace sinkd {

/// Those that the destination does not yet know in this shape.
Tables undefined(const Dataflow& flow, const Tables& tables);

void define(Dataflow& flow, const Tables& tables, Task done);

/// For every table that has been defined.
void complete(Dataflow& flow, Stage stage, Task done);

}  // namespace sinkd
