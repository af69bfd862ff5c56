#pragma once

#include <boost/json/object.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "connectors/iceberg/catalog/catalog.hpp"
#include "connectors/iceberg/catalog/rest/login.hpp"

namespace sinkd::iceberg::rest {

/// The way to one catalog: its configuration, its routes and our login.
class Server {
 public:
  Server(const Settings& settings, std::unique_ptr<Login> login);

  /// Asks for the configuration. All the rest needs that.
  Result<> configure(Call& call);
  [[nodiscard]] bool configured() const { return configured_; }

  /// Its defaults, then its overrides.
  [[nodiscard]] const json::object& properties() const { return properties_; }
  /// Whether it lists an endpoint such as `GET /v1/{prefix}/namespaces`.
  [[nodiscard]] bool offers(std::string_view endpoint) const;

  [[nodiscard]] http::Url namespaces() const;
  [[nodiscard]] http::Url url_of(std::span<const std::string> levels) const;
  [[nodiscard]] http::Url url_of(const Identifier& table) const;

  /// Logs in, and once more if that is rejected.
  Result<http::Reply> send(http::Request request, Call& call);

  /// For a reply that is not what we needed. `action` reads like "load 'shop.orders'".
  [[nodiscard]] Error refusal(std::string_view action, const http::Reply& reply) const;

 private:
  Result<http::Reply> send_logged_in(const http::Request& request, Call& call);
  [[nodiscard]] std::string property(std::string_view name) const;

  http::Url uri_;
  std::string warehouse_;
  bool signs_;
  std::unique_ptr<Login> login_;
  http::Client client_;

  bool configured_ = false;
  json::object properties_;
  json::array endpoints_;
  http::Url root_;  ///< Up to and with the prefix.
};

}  // namespace sinkd::iceberg::rest
