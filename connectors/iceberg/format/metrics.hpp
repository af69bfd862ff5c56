#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string>

#include "connectors/iceberg/format/types.hpp"

namespace sinkd::iceberg {

/// What a manifest says about the columns of a file. It is mostly copied from one manifest to the
/// next, and so stays encoded.
class Metrics {
 public:
  struct Bounds {
    std::string lower;
    std::string upper;
  };

  Metrics() = default;
  /// Long bounds are cut, unless `whole_bounds`.
  Metrics(const Fields& fields, const formats::FileFacts& facts, bool whole_bounds);
  /// From a manifest's `data_file`.
  explicit Metrics(const json::object& data_file);

  /// The fields of `data_file` that `encoded` holds.
  static json::array avro_fields();
  [[nodiscard]] const std::string& encoded() const { return encoded_; }

  [[nodiscard]] std::optional<Bounds> bounds_of(int field_id) const;

 private:
  std::string encoded_;
};

/// A short value that is not below `value`, if there is one.
std::optional<std::string> short_upper_bound(std::string_view value, Type type);

}  // namespace sinkd::iceberg
