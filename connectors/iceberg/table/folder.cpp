#include "connectors/iceberg/table/folder.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "connectors/iceberg/format/random.hpp"

namespace sinkd::iceberg {

std::string tag_of(std::string_view text) {
  return fmt::format("{:012x}", XXH3_64bits(text.data(), text.size()) >> 16);
}

Folder::Folder(std::shared_ptr<Storage> storage, const Metadata& table, std::string_view job_tag)
    : storage_(std::move(storage)),
      location_(table.location),
      uuid_start_(tag_of(table.uuid + std::string(job_tag)).insert(8, "-")) {}

std::string Folder::new_parquet_file() const {
  return fmt::format("{}/data/{}.parquet", location_, new_uuid());
}

std::string Folder::new_manifest() const {
  return fmt::format("{}/metadata/{}-m0.avro", location_, new_uuid());
}

std::string Folder::new_manifest_list(SnapshotId snapshot) const {
  return fmt::format("{}/metadata/snap-{}-1-{}.avro", location_, snapshot, new_uuid());
}

Result<std::vector<std::string>> Folder::own_files(Call& call) const {
  using Listing = std::pair<std::string, std::string>;
  std::vector<std::string> locations;
  for (const auto& [folder, prefix] :
       {Listing(location_ + "/data", uuid_start_), Listing(location_ + "/metadata", uuid_start_),
        Listing(location_ + "/metadata", "snap-")}) {
    const auto names = storage_->list(folder, prefix, call);
    if (!names) {
      return fail(names.error());
    }
    for (const std::string& name : *names) {
      if (name.starts_with(uuid_start_) || name.contains("-1-" + uuid_start_)) {
        locations.push_back(fmt::format("{}/{}", folder, name));
      }
    }
  }
  return locations;
}

bool Folder::holds(std::string_view location) const {
  return location.starts_with(location_ + '/') && !location.contains("/../");
}

void Folder::discard(const std::vector<std::string>& locations, Call& call) const {
  std::ignore = storage_->remove(locations, call);
}

std::string Folder::new_uuid() const {
  return fmt::format("{}-{}-{}-{}", uuid_start_, random_hex(4), random_hex(4), random_hex(12));
}

}  // namespace sinkd::iceberg
