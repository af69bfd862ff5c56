#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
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

/// One word for a shell, in a command that a hint suggests.
std::string shell_word(std::string_view text);

/// Like `(region, id)=(eu, 7)`, with long values cut. `sinkd verify` knows a rejected row by it.
std::string key_label(std::span<const std::string> names, std::span<const std::string> values);

/// Nothing unless the whole text is one. An integer may be given its `base`.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// `1.50` as `1.5`, and `10.0` as `10`.
std::string_view without_trailing_zeros(std::string_view number);

}  // namespace sinkd
