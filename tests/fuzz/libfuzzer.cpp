// What libFuzzer calls, in a program with one target.

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/target.hpp"

// NOLINTBEGIN(readability-identifier-naming)

/// Writes the seeds into the folder that SINKD_SEEDS names.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  if (const char* const variable = std::getenv("SINKD_SEEDS")) {
    const std::filesystem::path folder = variable;
    for (int number = 0; const std::string& seed : sinkd::fuzz::targets().front().seeds()) {
      sinkd::fuzz::write_file(folder / ("seed-" + std::to_string(++number)), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  sinkd::fuzz::targets().front().run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
