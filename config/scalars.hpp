#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/time.hpp"

namespace sinkd::config {

/// Short enough to add to any clock's time.
inline constexpr Duration max_duration = std::chrono::days(36'500);

std::string lower_case(std::string_view text);

/// `true`, `yes`, `on` and their opposites, in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

/// Decimal, whatever zeros it starts with.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// `250ms`, `1.5s`, `1h30m`; a bare number is seconds. Up to `max_duration`.
std::optional<Duration> parse_duration(std::string_view text);

/// `512KiB`, `1.5 GB`; a bare number is bytes.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace sinkd::config
