#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/iceberg/format/avro.hpp"
#include "connectors/iceberg/format/metadata.hpp"
#include "connectors/iceberg/format/metrics.hpp"

// What reads throws on malformed bytes.
namespace sinkd::iceberg {

enum class Content : std::uint8_t { data, position_deletes, equality_deletes };

/// A data file or a delete file, as a manifest lists it.
struct File {
  Content content = Content::data;
  std::string path;
  std::string format = "PARQUET";
  int spec_id = 0;
  Partition partition;
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  Metrics metrics;
  std::optional<std::int64_t> sort_order_id;
  /// Of a delete file that applies to one data file only: its path.
  std::string referenced;

  // Unset until it is committed.
  SnapshotId added_by = no_snapshot;
  std::int64_t sequence = 0;
  std::int64_t file_sequence = 0;
};

using FileRef = std::shared_ptr<const File>;
using Files = std::vector<FileRef>;

enum class Status : std::uint8_t { existing, added, deleted };

struct Entry {
  Status status = Status::added;
  FileRef file;
};

/// One entry of a manifest list.
struct Manifest {
  /// By Status.
  using Counts = std::array<std::int64_t, 3>;

  std::string path;
  std::int64_t bytes = 0;
  int spec_id = 0;
  bool of_deletes = false;
  std::int64_t sequence = 0;
  std::int64_t least_sequence = 0;
  SnapshotId added_by = no_snapshot;
  Counts files{};
  Counts rows{};
  std::string partition_summaries;  ///< Encoded.

  [[nodiscard]] std::int64_t live_files() const { return files[0] + files[1]; }
  [[nodiscard]] std::int64_t live_rows() const { return rows[0] + rows[1]; }
};

inline constexpr int deleted_path_id = 2147483546;
inline constexpr int deleted_position_id = 2147483545;

/// The entries share their spec, and are all of data or all of deletes.
std::string manifest_bytes(const Metadata& table, const Spec& spec, std::span<const Entry> entries,
                           SnapshotId snapshot, avro::Header header = {});
/// All of its entry in the list but `path` and `bytes`.
Manifest summary_of(const Spec& spec, std::span<const Entry> entries, const Snapshot& snapshot);

/// Its live files.
Files read_manifest(std::string_view bytes, const Manifest& manifest, const Spec& spec,
                    avro::Header* header = nullptr);

}  // namespace sinkd::iceberg
