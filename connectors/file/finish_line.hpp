#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/tracker.hpp"

namespace sinkd::file {

/// Where a load ends: at the lengths that its files have when it first finds them all matched.
class FinishLine {
 public:
  /// Fails if a file has lost bytes that were yet to be read.
  Result<bool> crossed(Tracker& tracker, Instant now);

 private:
  struct Awaited {
    std::weak_ptr<const Generation> generation;
    std::string path;
  };

  void draw(Ledger& ledger, Instant now);

  std::optional<std::vector<Awaited>> awaited_;
};

}  // namespace sinkd::file
