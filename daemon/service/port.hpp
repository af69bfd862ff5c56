#pragma once

#include "config/api.hpp"
#include "core/model/log.hpp"
#include "daemon/http/server.hpp"

namespace sinkd {

/// Null if the settings ask for none.
Result<http::Tls> tls_for(const config::ApiSettings& settings);

/// The API on TCP, as `api` configures it.
class Port {
 public:
  Port(boost::asio::io_context& context, http::Handler api, Log log);

  /// Reads the certificate again. On failure the earlier settings stay.
  Result<> configure(const config::ApiSettings& settings);
  /// Whether that would succeed.
  [[nodiscard]] Result<> check(const config::ApiSettings& settings) const;

 private:
  std::error_code listen(const std::optional<config::Endpoint>& endpoint);
  void handle(http::Request request, const http::Reply& reply) const;

  http::Handler api_;
  Log log_;
  config::ApiSettings settings_;
  http::Server server_;
};

}  // namespace sinkd
