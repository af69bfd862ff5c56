#pragma once

#include <dirent.h>

#include <filesystem>
#include <memory>

#include "core/store/database.hpp"

namespace sinkd {

inline std::filesystem::path socket_path(const std::filesystem::path& state_dir) {
  return state_dir / "sinkd.sock";
}

/// A state folder that this process alone may write, with its open database.
struct StateFolder {
  /// Creates what is missing. Fails if another daemon has the folder.
  static Result<StateFolder> claim(const std::filesystem::path& path);

  std::unique_ptr<DIR, int (*)(DIR*)> lock;
  Database database;
};

}  // namespace sinkd
