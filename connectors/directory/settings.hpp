#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/table_pattern.hpp"
#include "connectors/formats/file_formats.hpp"

namespace sinkd::directory {

struct FolderOverride {
  config::TablePattern tables;
  std::string name;  ///< Of the table's folder, with `{schema}` and `{table}` in it.
};

/// A checked `into`.
struct Settings {
  std::filesystem::path root;  ///< The part of `directory` that has no placeholder.
  std::string branch;          ///< The rest, which may be nothing.
  std::vector<FolderOverride> overrides;
  formats::FileOptions encoding;
  bool replaces = false;
  bool is_load = false;
};

}  // namespace sinkd::directory
