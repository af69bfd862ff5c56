#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/formats/coding.hpp"
#include "core/model/finding.hpp"

// What Debezium writes for a value that a change does not carry, ready to send.
namespace sinkd::formats {

inline constexpr std::string_view unavailable = "__debezium_unavailable_value";
/// The name-based UUID of that text.
inline constexpr std::string_view unavailable_uuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

/// For an old value that may not be null.
std::string zero_of(const Column& column, const Coding& coding, const Syntax& syntax);

/// For a large value that an update did not change. Nothing if the type has no room for one.
std::optional<std::string> placeholder_of(const Column& column, const Coding& coding,
                                          const Syntax& syntax);

/// For a destination that writes the placeholder where a value of this table is left out.
Finding partial_updates_warning(std::string_view system, const Table& table);

}  // namespace sinkd::formats
