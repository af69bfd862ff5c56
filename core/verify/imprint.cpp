#include "core/verify/imprint.hpp"

#include <algorithm>
#include <functional>

namespace sinkd::verify {

std::uint64_t hash_of(std::string_view bytes) {
  return std::hash<std::string_view>()(bytes);
}

/// With the finalizer of SplitMix64.
std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  hash = hash * 0x9e3779b97f4a7c15 + more + 1;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

void Imprint::read(const Sorter& sorter) {
  label = sorter.payload();
  take(label, head);
  take(label, head.count, digests);
}

void Digester::take(std::span<const Kept> values) {
  hashes_.resize(values.size());
  digests_.resize(values.size());
  std::uint64_t* hash = hashes_.data();
  Digest* digest = digests_.data();
  for (const auto& [state, bytes] : values) {
    if (state == Kept::State::value) {
      *hash = hash_of(bytes);
      *digest = std::max(static_cast<Digest>(*hash), null_digest + 1);
    } else {
      const Digest absent = state == Kept::State::unknown ? unknown_digest : unchanged_digest;
      *hash = null_digest;
      *digest = state == Kept::State::null ? null_digest : absent;
    }
    ++hash;
    ++digest;
  }
}

std::uint64_t Digester::whole(std::uint64_t seed) const {
  for (const std::uint64_t hash : hashes_) {
    seed = mixed(seed, hash);
  }
  return seed;
}

std::uint64_t Digester::part(std::uint64_t seed, std::span<const std::size_t> fields) const {
  for (const std::size_t field : fields) {
    seed = mixed(seed, hashes_[field]);
  }
  return seed;
}

}  // namespace sinkd::verify
