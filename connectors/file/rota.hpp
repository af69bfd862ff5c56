#pragma once

#include <cstddef>
#include <cstdint>

namespace sinkd::file {

/// How much a scan looks at.
enum class Depth : std::uint8_t {
  routine,   ///< What no watch covers, and a share of the rest.
  thorough,  ///< Everything.
};

/// Spreads the polling of many watched things over several scans, so that idling stays cheap.
class Rota {
 public:
  void begin_scan(std::size_t count, Depth depth) {
    stride_ = depth == Depth::thorough ? 1 : 1 + (count / polls_per_scan);
    place_ = scans_;
    scans_ += depth == Depth::routine ? 1 : 0;
  }
  /// Asked once a scan for each thing, in a stable order.
  bool next_is_due() { return place_++ % stride_ == 0; }

 private:
  static constexpr std::size_t polls_per_scan = 1000;

  std::size_t scans_ = 0;
  std::size_t stride_ = 1;
  std::size_t place_ = 0;
};

}  // namespace sinkd::file
