#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/connector.hpp"
#include "connectors/iceberg/catalog/connection.hpp"
#include "connectors/iceberg/format/transform.hpp"

namespace sinkd::iceberg {

enum class IfNotEmpty : std::uint8_t { fail, append, truncate };

/// One entry of `partition_by`.
struct Partitioner {
  std::string column;
  Transform transform;

  bool operator==(const Partitioner&) const = default;
};

using Partitioning = std::vector<Partitioner>;

/// A snapshot expires once it is past either.
struct Retention {
  std::size_t snapshots = 500;
  Duration age = std::chrono::hours(24);
};

/// A checked `into`.
struct Settings {
  /// Where one of the source's tables goes.
  struct Placement {
    Identifier table;
    std::optional<Partitioning> partition_by;  ///< If unset, a table stays as it is.
  };

  static Settings read(const config::JobEntry& entry, const Connection& connection);

  [[nodiscard]] Placement placement_of(const Table& source) const;
  /// Its tables are to equal the source's at all times.
  [[nodiscard]] bool mirrors() const { return has_changes && !appends; }
  [[nodiscard]] bool marks_operations() const { return has_changes && appends; }

  Connection connection;
  bool has_changes = false;
  bool has_snapshot = false;
  bool appends = false;
  bool chooses_keys = false;  ///< So the source does not vouch that they are unique.
  bool copies_on_write = false;
  IfNotEmpty if_not_empty = IfNotEmpty::fail;
  std::optional<Retention> maintenance;
  Placement placement;  ///< With placeholders.
  std::vector<std::pair<config::TablePattern, Placement>> overrides;
};

}  // namespace sinkd::iceberg
