#pragma once

#include <cstddef>
#include <memory>

#include "connectors/iceberg/storage/s3/service.hpp"
#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg::s3 {

/// The least that S3 takes. Some stores also want all parts but the last to be of one size.
inline constexpr std::size_t part_bytes = 5 << 20;

/// A file of up to one part goes in one request, and a larger one as a multipart upload.
std::unique_ptr<Upload> make_upload(Service& service, Object object);

}  // namespace sinkd::iceberg::s3
