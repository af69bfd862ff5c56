#include "connectors/postgres/partitions.hpp"

#include <fmt/core.h>

namespace sinkd::postgres {
namespace {

constexpr Oid any_file = 0;
constexpr std::string_view emptied = "was truncated or rewritten";

std::string silent_change(const std::map<Oid, Oid>& before, const std::vector<Listing>& leaves) {
  std::size_t kept = 0;
  std::string change;
  for (const Listing& leaf : leaves) {
    const auto known = before.find(leaf.oid);
    if (known == before.end() && !leaf.born_a_partition) {
      return fmt::format("the partition {} was attached", leaf.full_name());
    }
    kept += known != before.end() ? 1 : 0;
    if (known != before.end() && known->second != leaf.file && known->second != any_file) {
      change = fmt::format("the partition {} {}", leaf.full_name(), emptied);
    }
  }
  return kept < before.size() ? "a partition was detached or dropped" : change;
}

}  // namespace

std::map<Oid, Oid> files_of(const std::vector<Listing>& leaves) {
  std::map<Oid, Oid> files;
  for (const Listing& leaf : leaves) {
    files[leaf.oid] = leaf.file;
  }
  return files;
}

void note_leaves(TableRecord& record, const std::vector<Listing>& leaves) {
  const bool lasting_doubt = !record.doubt.empty() && !record.doubt.ends_with(emptied);
  if (const std::string change = silent_change(record.leaves, leaves);
      !change.empty() && record.has_begun() && !lasting_doubt) {
    record.doubt = change;
  }
  record.leaves = files_of(leaves);
}

void note_truncate(TableRecord& record) {
  for (auto& [leaf, file] : record.leaves) {
    file = any_file;
  }
  if (record.doubt.ends_with(emptied)) {
    record.doubt.clear();
  }
}

}  // namespace sinkd::postgres
