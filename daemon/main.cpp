#include <utility>

#include "daemon/cli/command_line.hpp"

int main(int argc, char** argv) {
  return std::to_underlying(sinkd::cli::run_command_line(argc, argv));
}
