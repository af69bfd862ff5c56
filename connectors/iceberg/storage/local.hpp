#pragma once

#include <filesystem>
#include <memory>

#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg::local {

/// For locations on this host's disks. It refuses any other.
std::shared_ptr<Storage> make_storage();

/// Fails unless we could keep files in it, after making it if need be. Changes nothing.
Result<> require_writable(const std::filesystem::path& folder);

/// With its parents, and durably.
Result<> make_folder(const std::filesystem::path& folder);

}  // namespace sinkd::iceberg::local
