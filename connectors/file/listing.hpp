#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/glob.hpp"
#include "connectors/file/rotation_name.hpp"

namespace sinkd::file {

/// Where a file is, and what its name makes of it.
struct Name {
  std::string path;
  std::string family;  ///< The path before rotation.
  Rank rank;
  bool guessed = false;  ///< It matches `rotated`, so its family is only the likeliest.

  [[nodiscard]] bool live() const { return path == family; }
  bool operator==(const Name&) const = default;
};

struct Sighting {
  Name name;
  std::uint64_t inode = 0;  ///< As its folder gave it. Only tells two listings apart.
  bool linked = false;      ///< Found by way of a symbolic link.

  bool operator==(const Sighting&) const = default;
};

/// What one walk through the folders found.
struct Listing {
  std::map<std::string, Sighting> files;  ///< By path.
  /// Why a path could not be looked into: a folder that is unreadable, or a glob's missing root.
  std::map<std::string, int> blind_spots;
  std::vector<Glob> idle_globs;  ///< Those of `files` that match nothing.
  std::vector<std::string> warnings;

  /// The `errno` of the blind spot that hides this path.
  [[nodiscard]] std::optional<int> blind_spot_over(const std::string& path) const {
    for (const auto& [spot, error] : blind_spots) {
      if (path == spot || (spot.ends_with('/') && path.starts_with(spot))) {
        return error;
      }
    }
    return std::nullopt;
  }
};

}  // namespace sinkd::file
