#pragma once

#include <cstddef>
#include <string>

#include "connectors/iceberg/catalog/catalog.hpp"

// The names and the contents of the embedded catalog's files.
namespace sinkd::iceberg::embedded {

inline constexpr std::string_view registry_name = "catalog.db";

struct MetadataFile {
  std::string location;
  json::object metadata;
  std::size_t size_bytes = 0;
};

std::string random_uuid();

/// `WAREHOUSE/NAMESPACE/NAME`. Whatever the names hold, each table gets a folder of its own, spelt
/// in characters that every reader takes literally.
std::string table_location(const std::string& warehouse, const Identifier& table);

/// A new name, numbered after `previous`, which is empty for a new table.
std::string next_metadata_location(const json::object& metadata, const std::string& previous);

/// It may be gzipped.
Result<MetadataFile> read_metadata_file(Storage& storage, const std::string& location, Call& call);

}  // namespace sinkd::iceberg::embedded
