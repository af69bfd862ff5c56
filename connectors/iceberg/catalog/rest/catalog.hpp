#pragma once

#include <memory>

#include "connectors/iceberg/catalog/catalog.hpp"
#include "connectors/iceberg/catalog/rest/settings.hpp"

namespace sinkd::iceberg::rest {

/// A client of Iceberg's REST protocol.
std::unique_ptr<Catalog> make_catalog(Settings settings);

}  // namespace sinkd::iceberg::rest
