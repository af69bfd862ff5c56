#include "connectors/iceberg/table/summary.hpp"

namespace sinkd::iceberg {

Summary::Summary(const Metadata& table, std::span<const Manifest> manifests)
    : counts_{{"total-data-files", 0},
              {"total-records", 0},
              {"total-delete-files", 0},
              {"total-position-deletes", 0},
              {"total-equality-deletes", 0}},
      total_bytes_(table.current == no_snapshot ? 0 : table.find(table.current)->total_bytes) {
  for (const Manifest& manifest : manifests) {
    counts_[manifest.of_deletes ? "total-delete-files" : "total-data-files"] +=
        manifest.live_files();
    counts_[manifest.of_deletes ? "total-position-deletes" : "total-records"] +=
        manifest.live_rows();
  }
}

void Summary::count(std::span<const Entry> entries) {
  for (const auto& [status, file] : entries) {
    if (status == Status::existing) {
      continue;
    }
    const bool added = status == Status::added;
    if (file->content == Content::data) {
      ++counts_[added ? "added-data-files" : "deleted-data-files"];
      counts_[added ? "added-records" : "deleted-records"] += file->rows;
    } else {
      ++counts_[added ? "added-delete-files" : "removed-delete-files"];
      counts_[added ? "added-position-deletes" : "removed-position-deletes"] += file->rows;
    }
    counts_[added ? "added-files-size" : "removed-files-size"] += file->bytes;
    if (total_bytes_) {
      *total_bytes_ += added ? file->bytes : -file->bytes;
    }
  }
}

json::object Summary::entries(bool keeps_rows) const {
  json::object summary{{"operation", keeps_rows ? "replace" : operation()},
                       {"engine-name", "sinkd"}};
  for (const auto& [name, count] : counts_) {
    summary[name] = std::to_string(count);
  }
  if (total_bytes_) {
    summary["total-files-size"] = std::to_string(*total_bytes_);
  }
  return summary;
}

const char* Summary::operation() const {
  if (!counts_.contains("deleted-data-files") && !counts_.contains("added-delete-files")) {
    return "append";
  }
  return counts_.contains("added-data-files") ? "overwrite" : "delete";
}

}  // namespace sinkd::iceberg
