#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd::file {

/// What a file's name says of its age among the rotations of one log.
struct Rank {
  std::vector<std::int64_t> numbers;  ///< The smaller is the older.
  bool usual = false;                 ///< The name follows a scheme whose order is known.

  bool operator==(const Rank&) const = default;
};

/// One way to read a name as a rotation: `app.log.2.gz` is one of `app.log`.
struct Rotation {
  std::string stem;
  Rank rank;
};

/// Each such reading, the shortest stem first.
std::vector<Rotation> rotations_of(std::string_view name);

/// For a name that follows no usual scheme.
Rank rank_of(std::string_view name);

/// An archive that is still being written under a temporary name, as the kubelet does.
bool is_unfinished_archive(std::string_view name);

}  // namespace sinkd::file
