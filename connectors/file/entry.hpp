#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/file/fingerprint.hpp"
#include "connectors/file/posix.hpp"
#include "core/model/error.hpp"

namespace sinkd::file {

/// A container's log interleaves two streams. Any other line is `bare`.
enum class Channel : std::uint8_t { bare, out, err };

template <typename T>
using PerChannel = std::array<T, 3>;

/// Where the next record starts.
struct Position {
  std::uint64_t offset = 0;  ///< All before it has been sent.
  bool mid_line = false;     ///< The offset is between two pieces of a long line.
  /// How far each channel has been sent, where that is beyond `offset`. Else 0.
  PerChannel<std::uint64_t> ahead{};

  bool operator==(const Position&) const = default;
};

/// What the progress says of one generation of a log.
struct Entry {
  std::string path;          ///< Before rotation.
  std::uint64_t serial = 0;  ///< Counts the generations of that path.
  FileId file;               ///< The file that it was last seen in.
  std::uint64_t packed = 0;  ///< That file's size, if it is a whole archive. Else 0.
  bool rotated = false;      ///< That file was no longer the live one.
  bool displaced = false;    ///< The log went on without that file. No other file continues it.
  std::uint64_t extent = 0;  ///< The most bytes that it was seen to have.
  Fingerprint seen;          ///< Of all that has been looked at, which covers all that was sent.
  Position position;

  bool operator==(const Entry&) const = default;
};

/// The progress key that marks a job as begun. Every other key is a generation's id.
inline constexpr std::string_view begun_key = "begun";
/// Starts every value.
inline constexpr std::uint64_t format_version = 1;

std::string encode(const Entry& entry);
Result<Entry> decode(std::string_view key, std::string_view value);
/// Fails on a value of a newer format.
Result<> check_version(std::string_view key, std::string_view value);

}  // namespace sinkd::file
