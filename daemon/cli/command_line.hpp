#pragma once

#include "daemon/cli/exit.hpp"

namespace sinkd::cli {

Exit run_command_line(int argc, char** argv);

}  // namespace sinkd::cli
