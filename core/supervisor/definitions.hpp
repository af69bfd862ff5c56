#pragma once

#include "core/supervisor/dataflow.hpp"

namespace sinkd {

/// Those of the tables that the destination does not know in this shape.
Tables undefined(const Dataflow& flow, const Tables& tables);

/// Has the destination define them. What it learns goes with the next commit.
void define(Dataflow& flow, const Tables& tables, Task done);

}  // namespace sinkd
