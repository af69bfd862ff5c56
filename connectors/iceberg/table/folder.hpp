#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/iceberg/format/metadata.hpp"
#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg {

/// Twelve hexadecimal digits that stand for the text.
std::string tag_of(std::string_view text);

/// Where one job puts the new files of one table. Their names are of the forms that S3 Tables
/// allows, and tell them from anyone else's, and from those of an earlier table in the same place.
class Folder {
 public:
  Folder(std::shared_ptr<Storage> storage, const Metadata& table, std::string_view job_tag);

  [[nodiscard]] Storage& storage() const { return *storage_; }

  [[nodiscard]] std::string new_parquet_file() const;
  [[nodiscard]] std::string new_manifest() const;
  [[nodiscard]] std::string new_manifest_list(SnapshotId snapshot) const;

  /// All that the job has ever put there, and that is still there.
  Result<std::vector<std::string>> own_files(Call& call) const;
  [[nodiscard]] bool holds(std::string_view location) const;

  /// For files that nothing refers to. Any that stay are swept up later.
  void discard(const std::vector<std::string>& locations, Call& call) const;

 private:
  [[nodiscard]] std::string new_uuid() const;

  std::shared_ptr<Storage> storage_;
  std::string location_;
  std::string uuid_start_;
};

}  // namespace sinkd::iceberg
