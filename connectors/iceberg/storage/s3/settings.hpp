#pragma once

#include <optional>
#include <string>

#include "connectors/iceberg/http/aws/signature.hpp"

namespace sinkd::iceberg::s3 {

/// What is left out comes from the catalog, or else from the environment.
struct Settings {
  std::optional<http::Url> endpoint;
  std::string region;
  std::optional<bool> path_style;
  std::optional<aws::Keys> keys;
  http::Tls tls;
};

}  // namespace sinkd::iceberg::s3
