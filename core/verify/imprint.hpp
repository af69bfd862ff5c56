#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/audit.hpp"
#include "core/verify/sorter.hpp"

namespace sinkd::verify {

/// Stands for one value.
using Digest = std::uint32_t;

inline constexpr Digest unchanged_digest = 0;
inline constexpr Digest unknown_digest = 1;
inline constexpr Digest null_digest = 2;

std::uint64_t hash_of(std::string_view bytes);
std::uint64_t mixed(std::uint64_t hash, std::uint64_t more);

/// What is kept of one record of either side, to be sorted.
struct Imprint {
  struct Head {
    /// See Held. Of a source's line: which file it is in. Of a destination's: its path's hash.
    std::uint64_t moment = 0;
    std::uint64_t stamp = 0;
    std::uint32_t table = 0;
    std::uint16_t count = 0;  ///< Of the digests.
    Held::Act act = Held::Act::add;
  };

  /// Becomes the sorter's present record. The label holds as long as that does.
  void read(const Sorter& sorter);

  Head head;
  std::vector<Digest> digests;  ///< Only of a row that has a key.
  std::string_view label;       ///< What people call it. Empty in the first round.
};

/// Hashes one record after another.
class Digester {
 public:
  void take(std::span<const Kept> values);

  [[nodiscard]] const std::vector<Digest>& digests() const { return digests_; }
  /// Of all its values. A field that it lacks counts as null.
  [[nodiscard]] std::uint64_t whole(std::uint64_t seed) const;
  [[nodiscard]] std::uint64_t part(std::uint64_t seed, std::span<const std::size_t> fields) const;

 private:
  std::vector<std::uint64_t> hashes_;
  std::vector<Digest> digests_;
};

}  // namespace sinkd::verify
