#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/formats/buffer.hpp"

namespace sinkd::formats {

/// How to write a character beyond U+FFFF. Kafka Connect escapes it, as a surrogate pair.
enum class Astral : std::uint8_t { plain, escaped };

/// Writes any bytes as a quoted JSON string. What is not UTF-8 becomes U+FFFD.
void write_json_string(Buffer& buffer, std::string_view text, Astral astral = Astral::plain);

}  // namespace sinkd::formats
