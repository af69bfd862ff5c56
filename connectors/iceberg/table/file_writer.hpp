#pragma once

#include <memory>

#include "connectors/iceberg/format/manifest.hpp"
#include "connectors/iceberg/table/folder.hpp"

namespace sinkd::iceberg {

inline constexpr std::int64_t largest_file_bytes = 128 << 20;

/// Writes packed rows of one partition to as many new files as they need, which may be none.
class FileWriter {
 public:
  /// `blank` has what the files share: their content, spec, partition and referenced file.
  FileWriter(Folder folder, Fields fields, File blank)
      : folder_(std::move(folder)), fields_(std::move(fields)), blank_(std::move(blank)) {}
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  Result<> append(std::string_view rows, Call& call);
  /// Adds the files to `written`. They are durable once the folder's storage has been synced.
  Result<> finish(Files& written, Call& call);

 private:
  Result<> begin_file();
  Result<> end_file();

  Folder folder_;
  Fields fields_;
  File blank_;
  Files finished_;
  Call* call_ = nullptr;  ///< The one in progress.
  File file_;
  std::unique_ptr<Upload> upload_;
  std::unique_ptr<formats::ParquetWriter> parquet_;
};

}  // namespace sinkd::iceberg
