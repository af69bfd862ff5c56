#pragma once

#include <memory>

#include "connectors/iceberg/storage/s3/service.hpp"
#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg {

/// Takes each location to S3 or to the local disk, by its scheme.
std::shared_ptr<Storage> make_router(s3::Service s3);

}  // namespace sinkd::iceberg
