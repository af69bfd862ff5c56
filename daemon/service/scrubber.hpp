#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd {

/// The last guard on any text that leaves the daemon. Thread-safe.
class Scrubber {
 public:
  /// Secrets are never forgotten: a sink that is winding down may still use an old one.
  void hide(const std::vector<std::string>& secrets);

  /// With secrets masked, and safe on a terminal.
  [[nodiscard]] std::string scrub(std::string_view text) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> secrets_;
};

}  // namespace sinkd
