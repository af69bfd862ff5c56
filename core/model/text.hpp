#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/model/time.hpp"

namespace sinkd {

/// As the configuration spells it: `250ms`, `30s`, `5m`.
std::string duration_text(Duration duration);

/// Rounded, for people: `512 B`, `1.5 MiB`.
std::string size_text(std::uint64_t bytes);

/// The length of the valid UTF-8 character that starts `text`, or 0 if none does.
std::size_t utf8_length(std::string_view text);

/// Valid UTF-8 that is safe on a terminal and stays on one line: control characters and stray bytes
/// become escapes such as `\x1b`.
std::string printable(std::string_view text);

}  // namespace sinkd
