#pragma once

#include <string>
#include <variant>

#include "connectors/iceberg/storage/s3/settings.hpp"

namespace sinkd::iceberg::rest {

struct Anonymous {};

struct Bearer {
  std::string token;
};

/// The grant `client_credentials`.
struct OAuth2 {
  http::Url token_url;
  std::string client_id;
  std::string client_secret;
  std::string scope;
};

struct SigV4 {
  aws::Scope scope;  ///< Its region may be empty.
};

using Auth = std::variant<Anonymous, Bearer, OAuth2, SigV4>;

struct Settings {
  http::Url uri;
  std::string warehouse;  ///< May be empty.
  Auth auth;
  http::Tls tls;
  s3::Settings s3;
  bool vended_credentials = true;
};

}  // namespace sinkd::iceberg::rest
