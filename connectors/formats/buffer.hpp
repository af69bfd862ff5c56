#pragma once

#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>

namespace sinkd::formats {

/// Part of a Buffer, which stays true when that grows. By default it is null.
struct Range {
  static constexpr std::size_t nowhere = std::numeric_limits<std::size_t>::max();

  std::size_t offset = nowhere;
  std::size_t size = 0;

  explicit operator bool() const { return offset != nowhere; }
  bool operator==(const Range&) const = default;
};

/// Bytes being written. Unlike a string it hands out room without filling it.
class Buffer {
 public:
  /// Where to write at most `most` more bytes, before calling `advance`. Earlier bytes may move.
  [[nodiscard]] char* room(std::size_t most) {
    if (size_ + most > capacity_) {
      grow(size_ + most);
    }
    return bytes_.get() + size_;
  }
  void advance(const char* end) { size_ = static_cast<std::size_t>(end - bytes_.get()); }

  void append(char byte) {
    *room(1) = byte;
    ++size_;
  }
  void append(std::string_view text) { size_ += text.copy(room(text.size()), text.size()); }
  void repeat(Range earlier) {
    char* const out = room(earlier.size);
    std::memcpy(out, bytes_.get() + earlier.offset, earlier.size);
    size_ += earlier.size;
  }
  void overwrite(std::size_t offset, std::string_view text) {
    text.copy(bytes_.get() + offset, text.size());
  }
  /// Keeps the memory.
  void clear() { size_ = 0; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Range since(std::size_t offset) const { return {offset, size_ - offset}; }
  [[nodiscard]] std::string_view text() const { return {bytes_.get(), size_}; }
  /// Its pointer is null only if the range is, not if that is empty.
  std::string_view operator[](Range range) const {
    return range ? std::string_view(bytes_.get() + range.offset, range.size) : std::string_view();
  }

 private:
  using Bytes = char[];  // NOLINT(*-avoid-c-arrays): the one standard way to skip initialization

  void grow(std::size_t needed);

  std::size_t size_ = 0;
  std::size_t capacity_ = 256;
  std::unique_ptr<Bytes> bytes_ = std::make_unique_for_overwrite<Bytes>(capacity_);
};

/// Saves rendering again what the same buffer already holds.
template <typename Key>
class Memo {
 public:
  /// Calls `render` to write to the buffer, unless the latest call had the same key.
  void write(Buffer& out, const Key& key, const auto& render) {
    if (latest_ && key == key_) {
      out.repeat(latest_);
      return;
    }
    const std::size_t start = out.size();
    render();
    key_ = key;
    latest_ = out.since(start);
  }
  /// For when the buffer is another, or has been cleared.
  void forget() { latest_ = {}; }

 private:
  Key key_{};
  Range latest_;
};

}  // namespace sinkd::formats
