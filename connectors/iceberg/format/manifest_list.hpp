#pragma once

#include "connectors/iceberg/format/manifest.hpp"

namespace sinkd::iceberg {

std::string manifest_list_bytes(const std::vector<Manifest>& manifests, const Snapshot& snapshot);

/// Throws on malformed bytes.
std::vector<Manifest> read_manifest_list(std::string_view bytes);

}  // namespace sinkd::iceberg
