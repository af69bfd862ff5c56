#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// From the text forms of core/model/table.hpp to Debezium's. Nothing comes of any other text.
// A count that is infinite, or too large for 64 bits, is the largest or smallest that there is.
namespace sinkd::formats {

std::optional<std::int64_t> days_since_1970(std::string_view date);
std::optional<std::int64_t> microseconds_since_1970(std::string_view timestamp);
std::optional<std::int64_t> milliseconds_since_1970(std::string_view timestamp);
std::optional<std::int64_t> microseconds_since_midnight(std::string_view time);
std::optional<std::int64_t> milliseconds_since_midnight(std::string_view time);
/// A month counts as a twelfth of 365.25 days.
std::optional<std::int64_t> microseconds_of_interval(std::string_view interval);

using TimeText = std::array<char, 48>;

/// `2026-09-11T21:25:14.616000Z`, with at least `digits` after the second.
std::optional<std::string_view> iso_timestamp(std::string_view timestamp, int digits,
                                              TimeText& room);
/// In UTC: `19:25:14.616Z`.
std::optional<std::string_view> iso_time(std::string_view zoned_time, TimeText& room);

}  // namespace sinkd::formats
