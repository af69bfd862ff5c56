#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace sinkd {

/// A descriptor of a new file in the folder, which goes when that is closed. Or -1, with `errno`.
inline int open_nameless_file(const std::filesystem::path& folder) {
  std::string path = folder / "spool.XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) {
    ::unlink(path.c_str());
  }
  return descriptor;
}

}  // namespace sinkd
