#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/error.hpp"

// What a REST catalog's server does to a table's metadata. Keys that we do not know are kept.
namespace sinkd::iceberg::embedded {

namespace json = boost::json;

/// Of format version 2. `request` is that of `Catalog::create`.
Result<json::object> first_metadata(const json::object& request, const std::string& uuid,
                                    const std::string& location, std::int64_t now_ms);

/// Whether the requirements hold, and each new snapshot's sequence number is still unused.
Result<bool> can_commit(const json::object& metadata, const json::array& requirements,
                        const json::array& updates);

/// Turns the contents of `metadata_file` into those of the next, and returns the earlier metadata
/// files that may be deleted once that is committed. After an error, `metadata` is of no use.
Result<std::vector<std::string>> apply_updates(json::object& metadata,
                                               const std::string& metadata_file,
                                               const json::array& updates, std::int64_t now_ms);

}  // namespace sinkd::iceberg::embedded
