#include "connectors/kafka/progress_record.hpp"

#include <fmt/core.h>

#include <charconv>

#include "connectors/kafka/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

constexpr int format_version = 1;

/// 0 if the value does not start like one of ours.
int version_of(const std::string& value) {
  int version = 0;
  const bool marked =
      value.starts_with('v') &&
      *std::from_chars(value.data() + 1, value.data() + value.size(), version).ptr == ' ';
  return marked ? version : 0;
}

Error too_new(std::string_view key, int version) {
  return lasting_error(fmt::format("the progress record '{}' has format version {}, which is "
                                   "newer than this sinkd's {}",
                                   printable(key), version, format_version),
                       {"Run the newer sinkd that wrote it"});
}

}  // namespace

std::string progress_record_key(std::string_view job, std::string_view entry) {
  return fmt::format("{}/{}", job, entry);
}

std::string progress_record_value(std::string_view value) {
  return fmt::format("v{} {}", format_version, value);
}

std::optional<ProgressRecordKey> split_progress_record_key(std::string_view key) {
  const std::size_t slash = key.find('/');
  if (slash == std::string_view::npos) {
    return std::nullopt;
  }
  return ProgressRecordKey{.job = key.substr(0, slash), .entry = key.substr(slash + 1)};
}

Result<Progress> decode_progress(Progress record_values, std::string_view job) {
  for (auto& [entry, value] : record_values) {
    const int version = version_of(value);
    if (version > format_version) {
      return fail(too_new(progress_record_key(job, entry), version));
    }
    // What is garbled breaks the ledger's seal, and so stalls the job in a way that `reset` mends.
    value = version == format_version ? value.substr(value.find(' ') + 1) : "";
  }
  return record_values;
}

}  // namespace sinkd::kafka
