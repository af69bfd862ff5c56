#pragma once

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/model/error.hpp"
#include "core/model/sandbox.hpp"

namespace sinkd::file {

/// A value, or the `errno` that explains its absence.
template <typename T>
using OrErrno = std::expected<T, int>;

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// Survives a rename and a reboot, unlike the path and the device number. Only a hint: inodes are
/// reused at once, and the birth time is coarse, or zero where the file system keeps none.
struct FileId {
  std::uint64_t inode = 0;
  FileTime birth;

  auto operator<=>(const FileId&) const = default;
};

enum class Kind : std::uint8_t { file, folder, link, other };

struct Status {
  std::uint64_t device = 0;
  FileId id;
  Kind kind = Kind::other;
  std::uint64_t size = 0;
  FileTime modified;
  FileTime changed;  ///< Also by a rename, a deletion or a new mode.
  bool deleted = false;

  bool operator==(const Status&) const = default;
  [[nodiscard]] bool same_file(const Status& other) const {
    return device == other.device && id == other.id;
  }
};

/// Follows symbolic links.
OrErrno<Status> status_of(const std::string& path);

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  static OrErrno<Descriptor> open(const std::string& path);

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] OrErrno<Status> status() const;
  /// Fills the buffer, unless the file ends first.
  [[nodiscard]] OrErrno<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const;
  /// Keeping it would leave the rest of the daemon short of descriptors.
  [[nodiscard]] bool scarce() const;

 private:
  int number_ = -1;
};

/// Nothing is at that path.
bool is_absence(int error);

Error cannot_read(std::string_view path, int error);

/// Looked at once, since every scan asks, and what it hides does not change.
const Sandbox& sandbox();

}  // namespace sinkd::file
