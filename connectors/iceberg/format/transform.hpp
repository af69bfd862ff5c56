#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/iceberg/format/types.hpp"

namespace sinkd::iceberg {

/// Makes a partition value of a column's value.
struct Transform {
  enum class Kind : std::uint8_t { identity, bucket, truncate, year, month, day, hour, nothing };

  Kind kind = Kind::identity;
  std::int32_t size = 0;  ///< The count of buckets, or the width.

  /// From Iceberg's name for it: `day`, `bucket[16]`.
  static std::optional<Transform> read(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// Nothing if it does not apply to that type.
  [[nodiscard]] std::optional<Column> result_type(const Column& source) const;
  [[nodiscard]] Scalar apply(Scalar value, const Column& type) const;

  bool operator==(const Transform&) const = default;
};

/// Its first so many characters.
std::string_view first_characters(std::string_view utf8, std::size_t count);

}  // namespace sinkd::iceberg
