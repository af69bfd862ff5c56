#include <utility>

#include "daemon/cli/command_line.hpp"
#include "daemon/service/heap.hpp"

int main(int argc, char** argv) {
  sinkd::use_one_arena();
  return std::to_underlying(sinkd::cli::run_command_line(argc, argv));
}
