#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace sinkd::file {

/// Some of a file's bytes.
struct Excerpt {
  std::uint64_t start = 0;
  std::string_view bytes;

  [[nodiscard]] std::uint64_t end() const { return start + bytes.size(); }
};

/// Recognizes the first `length` bytes of a file by samples, each the KiB before some offset.
struct Fingerprint {
  static constexpr std::size_t sample_size = 1024;

  std::uint64_t length = 0;
  std::uint64_t tail = 0;  ///< The sample before `length`.
  /// The samples before offsets 4, 8, 16 and so on. They also recognize a shorter copy.
  std::vector<std::uint32_t> rungs;

  /// Where the sample before `offset` starts.
  static std::uint64_t sample_start(std::uint64_t offset) {
    return offset - std::min<std::uint64_t>(offset, sample_size);
  }

  [[nodiscard]] std::uint64_t next_rung() const { return std::uint64_t{4} << rungs.size(); }
  /// Long enough that two logs are unlikely to share it by chance.
  [[nodiscard]] bool distinctive() const { return length >= sample_size; }
  /// No rung that both have differs.
  [[nodiscard]] bool agrees_with(const Fingerprint& other) const;
  /// The excerpt has the sample before `length`, and it is the same.
  [[nodiscard]] bool ends_in(const Excerpt& excerpt) const;

  /// The excerpt must have the samples before `new_length` and before each rung on the way.
  void extend(const Excerpt& excerpt, std::uint64_t new_length);

  bool operator==(const Fingerprint&) const = default;
};

std::uint64_t hash_of(std::string_view bytes);

}  // namespace sinkd::file
