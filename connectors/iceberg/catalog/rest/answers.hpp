#pragma once

#include <boost/json/object.hpp>
#include <string>

#include "connectors/iceberg/http/client.hpp"

// What a catalog's replies mean.
namespace sinkd::iceberg::rest {

namespace json = boost::json;

/// Empty unless it is a JSON object.
json::object body_of(const http::Reply& reply);

/// The status and the server's own words, for an error.
std::string complaint_in(const http::Reply& reply);

/// A proxy, or a wrong path, answers 404 too. Taking that for a missing table would restart a job.
bool says_no_such_table(const http::Reply& reply);

/// The commit was not applied, because the table has changed.
bool says_conflict(const http::Reply& reply);

}  // namespace sinkd::iceberg::rest
