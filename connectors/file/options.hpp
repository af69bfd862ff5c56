#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/file/glob.hpp"
#include "core/model/time.hpp"

namespace re2 {
class RE2;
}

namespace sinkd::file {

using Clock = std::function<Instant()>;

/// A rotated or deleted file that has not changed for this long has lost its writer.
inline constexpr Duration settle_time = std::chrono::seconds(5);

/// Which files a job reads.
struct Selection {
  std::vector<Glob> files;
  std::vector<Glob> exclude;
  std::vector<Glob> rotated;
};

enum class Parse : std::uint8_t { none, json, cri, docker };

struct Multiline {
  std::shared_ptr<const re2::RE2> start;
  Duration timeout = std::chrono::seconds(1);
};

/// How lines become records.
struct Shape {
  Parse parse = Parse::none;
  std::optional<Multiline> multiline;
  std::size_t max_line = std::size_t{128} * 1024;
  std::vector<std::pair<std::string, std::string>> fields;
  /// For a load, in which a file's last record ends at Generation::end.
  bool bounded = false;

  [[nodiscard]] bool from_containers() const {
    return parse == Parse::cri || parse == Parse::docker;
  }
};

/// A checked `from`.
struct Options {
  Selection selection;
  Shape shape;
  std::optional<Duration> ignore_older;
  std::optional<std::uint64_t> max_held;
};

}  // namespace sinkd::file
