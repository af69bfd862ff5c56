#pragma once

#include <map>
#include <span>

#include "connectors/iceberg/format/manifest.hpp"

namespace sinkd::iceberg {

/// The `summary` of a new snapshot. Engines plan by its totals, and pick snapshots by its
/// operation.
class Summary {
 public:
  /// `manifests` are the new snapshot's, and `table` is from before it.
  Summary(const Metadata& table, std::span<const Manifest> manifests);

  /// For the entries of each new manifest.
  void count(std::span<const Entry> entries);
  [[nodiscard]] json::object entries(bool keeps_rows) const;

 private:
  [[nodiscard]] const char* operation() const;

  std::map<std::string_view, std::int64_t> counts_;
  std::optional<std::int64_t> total_bytes_;
};

}  // namespace sinkd::iceberg
