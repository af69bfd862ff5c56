#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace sinkd::iceberg {

/// Positive, as the id of a snapshot must be.
inline std::int64_t random_id() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1)(device);
}

inline std::string random_hex(std::size_t digits) {
  std::string text(digits, '0');
  std::int64_t bits = 0;
  for (std::size_t index = 0; index < digits; ++index, bits >>= 4) {
    bits = index % 8 == 0 ? random_id() : bits;
    text[index] = "0123456789abcdef"[bits & 0xf];
  }
  return text;
}

}  // namespace sinkd::iceberg
