#pragma once

#include <memory>
#include <string>

#include "connectors/iceberg/catalog/rest/settings.hpp"
#include "connectors/iceberg/http/aws/credentials.hpp"

namespace sinkd::iceberg::rest {

/// One way to tell the catalog who we are.
class Login {
 public:
  virtual ~Login() = default;

  virtual Result<http::Request> authorize(http::Request request, Call& call) = 0;
  /// Forgets what the catalog has rejected. False if there is nothing else to try.
  virtual bool start_afresh() { return false; }
  /// For when the catalog goes on rejecting it.
  [[nodiscard]] virtual std::string hint() const = 0;
};

/// `credentials` are for SigV4.
std::unique_ptr<Login> make_login(const Settings& settings,
                                  const std::shared_ptr<aws::Credentials>& credentials);

}  // namespace sinkd::iceberg::rest
