#pragma once

#include "connectors/mysql/values/charsets.hpp"
#include "connectors/mysql/values/declaration.hpp"

namespace sinkd::mysql {

/// What becomes of a value.
enum class Converted : std::uint8_t { value, zero_date, malformed };

/// Appends a value, as the server gives it but in UTF-8, in the text form of its Column.
Converted append_converted(std::string& out, std::string_view text, const Declaration& declaration,
                           Type type);

/// As the server prints a double: the fewest digits that tell it apart, and `1e20` for `1e+20`.
void append_double(std::string& out, double value);

/// `-01:02:03.45` for `PT-1H-2M-3.45S`. Nothing if it has days, months or years.
std::optional<std::string> time_of_interval(std::string_view interval);

}  // namespace sinkd::mysql
