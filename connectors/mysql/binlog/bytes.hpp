#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sinkd::mysql {

/// Reads from the front of some bytes. Past their end it gives zeros and empty texts, and is
/// `broken`, so that one test after all the reads is enough.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] bool ended() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void spoil() {
    broken_ = true;
    rest_ = {};
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) {
      spoil();
      return {};
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  /// Of up to 8 bytes.
  std::uint64_t little(std::size_t count) {
    const std::string_view taken = take(count);
    std::uint64_t number = 0;
    for (std::size_t place = taken.size(); place-- > 0;) {
      number = number << 8 | static_cast<unsigned char>(taken[place]);
    }
    return number;
  }

  std::uint64_t big(std::size_t count) {
    std::uint64_t number = 0;
    for (const unsigned char byte : take(count)) {
      number = number << 8 | byte;
    }
    return number;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(little(1)); }

  /// The protocol's length-encoded integer.
  std::uint64_t packed() {
    const std::uint8_t first = byte();
    if (first < 252) {
      return first;
    }
    return little(first == 254 ? 8 : first - 250);
  }

  std::string_view packed_text() { return take(packed()); }

 private:
  std::string_view rest_;
  bool broken_ = false;
};

inline std::int64_t sign_extended(std::uint64_t number, int bytes) {
  const int unused = 64 - 8 * bytes;
  return static_cast<std::int64_t>(number << unused) >> unused;
}

inline void append_little(std::string& out, std::uint64_t number, int bytes) {
  for (int place = 0; place < bytes; ++place, number >>= 8) {
    out += static_cast<char>(number);
  }
}

/// Counted from the low bit of the first byte.
inline bool has_bit(std::string_view bitmap, std::size_t place) {
  return place / 8 < bitmap.size() && (bitmap[place / 8] >> (place % 8) & 1) != 0;
}

}  // namespace sinkd::mysql
