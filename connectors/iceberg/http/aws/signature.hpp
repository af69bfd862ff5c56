#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/iceberg/http/client.hpp"

namespace sinkd::iceberg::aws {

struct Keys {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;  ///< Only of temporary keys.
  std::optional<WallTime> expires;

  [[nodiscard]] bool complete() const {
    return !access_key_id.empty() && !secret_access_key.empty();
  }
};

struct Scope {
  std::string service;
  std::string region;
};

/// With AWS Signature Version 4, over all its headers and its body. curl can sign too, but before
/// version 8 not the way that AWS expects for a path that has escapes.
http::Request sign(http::Request request, const Keys& keys, const Scope& scope, WallTime now);

/// As the header `content-md5` spells it.
std::string content_md5(std::string_view body);

}  // namespace sinkd::iceberg::aws
