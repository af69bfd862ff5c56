#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/formats/buffer.hpp"
#include "core/model/table.hpp"

namespace sinkd::sql {

/// What two texts of one value have in common, where a column is not of the type of its source's.
enum class Likeness : std::uint8_t {
  exact,
  number,  ///< `1.50` is `1.5`, and `t` is `1`.
  float32,
  float64,
  floats,    ///< A list of them.
  moment,    ///< A date is its midnight, and UTC is no zone.
  duration,  ///< A time is the interval since midnight.
  json,
  unpadded,
  log_text,  ///< What is not UTF-8, or is NUL, is U+FFFD.
};

Likeness likeness_of(const Column& source, const Column& target, bool is_same_system);

/// Writes the same for two texts that are alike.
void write_alike(formats::Buffer& out, std::string_view text, Likeness likeness);

}  // namespace sinkd::sql
