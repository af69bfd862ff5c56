#include "connectors/file/fingerprint.hpp"

#include <xxhash.h>

namespace sinkd::file {
namespace {

std::uint64_t sample(const Excerpt& excerpt, std::uint64_t offset) {
  const std::uint64_t start = Fingerprint::sample_start(offset);
  return hash_of(excerpt.bytes.substr(start - excerpt.start, offset - start));
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

bool Fingerprint::agrees_with(const Fingerprint& other) const {
  const auto [mine, theirs] = std::ranges::mismatch(rungs, other.rungs);
  return mine == rungs.end() || theirs == other.rungs.end();
}

bool Fingerprint::ends_in(const Excerpt& excerpt) const {
  return length == 0 || (excerpt.end() >= length && sample(excerpt, length) == tail);
}

void Fingerprint::extend(const Excerpt& excerpt, std::uint64_t new_length) {
  if (new_length <= length) {
    return;
  }
  while (next_rung() <= new_length) {
    rungs.push_back(static_cast<std::uint32_t>(sample(excerpt, next_rung())));
  }
  length = new_length;
  tail = sample(excerpt, length);
}

}  // namespace sinkd::file
