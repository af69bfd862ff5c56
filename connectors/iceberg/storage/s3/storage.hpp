#pragma once

#include <memory>

#include "connectors/iceberg/storage/s3/service.hpp"
#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg::s3 {

/// Only for locations in S3.
std::shared_ptr<Storage> make_storage(Service service);

}  // namespace sinkd::iceberg::s3
