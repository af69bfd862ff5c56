#pragma once

#include <cstddef>
#include <expected>
#include <filesystem>
#include <string>
#include <vector>

#include "config/report.hpp"

namespace sinkd::config {

struct File {
  std::size_t id = 0;  ///< For a `Location`.
  std::string text;    ///< With no BOM, and LF at the end of every line.
};

/// The bytes of a regular file within the size limit, less a BOM; or why not.
std::expected<std::string, std::string> read_small_file(const std::filesystem::path& path);

/// The main file, then those of its `sinkd.d` by name. One that cannot be read is reported and left
/// out; without the main file there are none.
std::vector<File> read_files(const std::filesystem::path& main, Report& report);

/// Whether it is UTF-8 with no control characters. If not, reports the first place.
bool check_characters(const File& file, Report& report);

}  // namespace sinkd::config
