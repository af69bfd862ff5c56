#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/error.hpp"
#include "core/model/progress.hpp"

// One entry of a job's progress is one record. Its key is `PROGRESS_KEY/ENTRY`, and its value is
// `v1 VALUE`, or null once the entry is removed.
namespace sinkd::kafka {

struct ProgressRecordKey {
  std::string_view job;
  std::string_view entry;
};

std::string progress_record_key(std::string_view job, std::string_view entry);
std::string progress_record_value(std::string_view value);

/// Nothing if the record is no job's.
std::optional<ProgressRecordKey> split_progress_record_key(std::string_view key);

/// Takes the latest record value of each entry. One that is garbled reads as empty, and one of a
/// newer version fails.
Result<Progress> decode_progress(Progress record_values, std::string_view job);

}  // namespace sinkd::kafka
