#pragma once

#include <memory>

#include "core/model/audit.hpp"
#include "core/model/source.hpp"

namespace sinkd::sql {

/// `load` is a source that copies, and needs no more than the right to read.
std::unique_ptr<Rereading> reread(std::unique_ptr<Source> load);

}  // namespace sinkd::sql
