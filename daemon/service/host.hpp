#pragma once

#include "core/supervisor/surroundings.hpp"
#include "daemon/service/logbook.hpp"

namespace sinkd {

/// The node is the configuration's, else the remembered one, else the host name.
Host this_host(const config::Configuration& configuration, const Remembered& remembered,
               Logbook& logbook);

/// A sink may hold thousands of files open.
void raise_descriptor_limit();

}  // namespace sinkd
