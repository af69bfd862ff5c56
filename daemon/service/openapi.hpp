#pragma once

#include <boost/json/value.hpp>

namespace sinkd {

/// openapi.json, with this release's version.
boost::json::value api_description();

}  // namespace sinkd
