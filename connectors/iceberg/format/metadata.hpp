#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/iceberg/format/transform.hpp"

namespace sinkd::iceberg {

struct PartitionField {
  int source_id = 0;
  int id = 0;
  std::string name;
  Transform transform;
  Column type;  ///< Of its values.
};

struct Spec {
  int id = 0;
  std::vector<PartitionField> fields;

  [[nodiscard]] json::array definition() const;
};

/// One value for each field of a Spec.
using Partition = std::vector<Scalar>;

using SnapshotId = std::int64_t;
inline constexpr SnapshotId no_snapshot = -1;

struct Snapshot {
  SnapshotId id = no_snapshot;
  SnapshotId parent = no_snapshot;
  std::int64_t sequence = 0;
  std::int64_t unix_milliseconds = 0;
  std::string manifest_list;
  std::optional<std::int64_t> total_bytes;
};

struct Ref {
  SnapshotId snapshot = no_snapshot;
  bool is_branch = false;
};

using Properties = std::map<std::string, std::string, std::less<>>;

/// What sinkd needs of a table's metadata file.
struct Metadata {
  std::string uuid;
  std::string location;  ///< With no slash at its end.
  std::int64_t last_sequence = 0;
  std::int64_t updated_unix_milliseconds = 0;
  int last_column_id = 0;
  int last_partition_id = 0;
  Schema schema;
  std::map<int, Spec> specs;
  int default_spec_id = 0;
  Properties properties;
  std::map<SnapshotId, Snapshot> snapshots;
  SnapshotId current = no_snapshot;
  std::map<std::string, Ref> other_refs;  ///< All but `main`.
  json::object main_ref;                  ///< With its retention settings, if it has any.

  [[nodiscard]] const Spec& spec() const { return specs.at(default_spec_id); }
  [[nodiscard]] const Snapshot* find(SnapshotId id) const;
  /// That snapshot, then its ancestors as far as they are kept.
  [[nodiscard]] std::vector<const Snapshot*> ancestry(SnapshotId id) const;
  /// Empty if it is not set.
  [[nodiscard]] std::string property(std::string_view key) const;
};

/// The error's cause is a predicate: "has format version 1, …".
Result<Metadata> read_metadata(const json::object& file);

/// Whether the table's present state is known not to descend from that snapshot. What has expired
/// gets the benefit of the doubt.
bool has_left_behind(const Metadata& table, SnapshotId id, std::int64_t sequence);

}  // namespace sinkd::iceberg
