#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

namespace sinkd::formats {

/// Encoded rows, back to back in one buffer. Unlike a string it hands out room without filling it,
/// so an encoder checks for space once a row and then writes through a plain pointer.
class Records {
 public:
  /// Where to write the next record, of at most `most` bytes. Earlier records may move.
  [[nodiscard]] char* begin_record(std::size_t most) {
    if (bytes() + most > capacity_) {
      grow(bytes() + most);
    }
    return buffer_.get() + bytes();
  }
  void end_record(const char* end) { bounds_.push_back(static_cast<std::size_t>(end - data())); }

  /// Keeps the memory for the next records.
  void clear() { bounds_.resize(1); }

  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }
  [[nodiscard]] std::size_t bytes() const { return bounds_.back(); }
  [[nodiscard]] const char* data() const { return buffer_.get(); }
  /// Its pointer is never null, even if the record is empty.
  std::string_view operator[](std::size_t index) const {
    return {data() + bounds_[index], bounds_[index + 1] - bounds_[index]};
  }

 private:
  using Bytes = char[];  // NOLINT(*-avoid-c-arrays): the one standard way to skip initialization

  void grow(std::size_t needed);

  std::size_t capacity_ = 256;
  std::unique_ptr<Bytes> buffer_ = std::make_unique_for_overwrite<Bytes>(capacity_);
  std::vector<std::size_t> bounds_{0};
};

}  // namespace sinkd::formats
