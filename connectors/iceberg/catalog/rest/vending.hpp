#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>

#include "connectors/iceberg/storage/s3/settings.hpp"

// What a catalog says about the store of a table.
namespace sinkd::iceberg::rest {

namespace json = boost::json;

/// `properties`, overruled by the answer's `config`, and then by those of its `storage-credentials`
/// that fit the table's location best.
json::object storage_properties(json::object properties, const json::object& answer,
                                const std::string& location);

std::optional<aws::Keys> vended_keys(const json::object& properties);

/// Fills in what `ours` leaves open. Ours come first: a catalog may know the store by an address
/// that only it can reach.
s3::Settings completed(s3::Settings ours, const json::object& properties);

}  // namespace sinkd::iceberg::rest
