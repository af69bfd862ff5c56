#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/iceberg/http/aws/credentials.hpp"
#include "connectors/iceberg/storage/s3/settings.hpp"

namespace sinkd::iceberg::s3 {

struct Object {
  std::string bucket;
  std::string key;

  /// Of `s3://BUCKET/KEY`.
  static Object at(std::string_view location);
  [[nodiscard]] std::string folder() const;
};

/// One call of S3's API.
struct Operation {
  std::string_view action;  ///< For an error. Reads like "write in".
  std::string folder;       ///< Likewise.
  std::string method = "GET";
  Object object;  ///< With no key, the bucket itself.
  http::Parameters query;
  http::Headers headers;
  std::string_view body;

  [[nodiscard]] std::string failure(std::string_view why) const;
};

/// For the services of one catalog to share, and with it a connection.
std::shared_ptr<http::Client> make_client(const Settings& settings);

/// Addresses, signs and sends operations, and explains refusals.
class Service {
 public:
  Service(Settings settings, std::shared_ptr<http::Client> client,
          std::shared_ptr<aws::Credentials> credentials);

  /// Only a success is a reply.
  Result<http::Reply> perform(const Operation& operation, Call& call);
  Result<http::Url> url_of(const Operation& operation);

 private:
  Result<http::Reply> send(const Operation& operation, Call& call);

  Settings settings_;
  std::shared_ptr<http::Client> client_;
  std::shared_ptr<aws::Credentials> credentials_;
};

/// `code` is S3's name for what went wrong.
Error refusal(std::string cause, std::string_view code);

}  // namespace sinkd::iceberg::s3
