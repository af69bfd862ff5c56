#include "connectors/iceberg/storage/s3/service.hpp"

#include <fmt/core.h>

#include <map>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/aws/environment.hpp"
#include "connectors/iceberg/http/xml.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::s3 {
namespace {

constexpr auto check_keys = "Check the keys, and `s3.region`";
constexpr auto renew_keys = "These keys are temporary: give sinkd new ones, or a role";

/// An expired token gets 400.
bool may_want_new_keys(const http::Reply& reply) {
  return reply.status == http::status::bad_request || reply.status == http::status::unauthorized ||
         reply.status == http::status::forbidden;
}

Error explain(const Operation& operation, const http::Reply& reply, const std::string& region) {
  const http::Xml answer(reply.body);
  const std::string cause = operation.failure(reply.summary(answer.complaint("Error")));
  std::string home = reply.header("x-amz-bucket-region");
  if (home.empty()) {
    home = answer.text("Error.Region");
  }
  if (aws::is_label(home) && home != region) {
    return lasting_error(cause, {fmt::format("Set `s3.region` to {}, where the bucket is", home)});
  }
  return refusal(cause, answer.text("Error.Code"));
}

}  // namespace

Object Object::at(std::string_view location) {
  location.remove_prefix(location.find("://") + 3);
  const std::size_t slash = location.find('/');
  return {.bucket = std::string(location.substr(0, slash)),
          .key = std::string(slash == std::string_view::npos ? "" : location.substr(slash + 1))};
}

std::string Object::folder() const {
  return std::string(locations::folder_of(fmt::format("s3://{}/{}", bucket, key)));
}

std::string Operation::failure(std::string_view why) const {
  return fmt::format("cannot {} '{}': {}", action, printable(folder), why);
}

std::shared_ptr<http::Client> make_client(const Settings& settings) {
  return std::make_shared<http::Client>(
      http::Peer{.name = "the S3 store",
                 .hint = "Check that the store is running, and `s3.endpoint` and `s3.path_style`",
                 .tls = settings.tls,
                 .tls_key = "s3.tls"});
}

Service::Service(Settings settings, std::shared_ptr<http::Client> client,
                 std::shared_ptr<aws::Credentials> credentials)
    : settings_(std::move(settings)),
      client_(std::move(client)),
      credentials_(std::move(credentials)) {}

Result<http::Reply> Service::perform(const Operation& operation, Call& call) {
  auto reply = send(operation, call);
  if (reply && may_want_new_keys(*reply)) {
    credentials_->forget();
    reply = send(operation, call);
  }
  if (reply && !reply->ok()) {
    return fail(explain(operation, *reply, settings_.region));
  }
  return reply;
}

Result<http::Url> Service::url_of(const Operation& operation) {
  if (settings_.region.empty()) {
    settings_.region = aws::usual_region();
  }
  const bool amazons = !settings_.endpoint && aws::endpoint_variable("s3").empty();
  auto url = settings_.endpoint ? *settings_.endpoint : aws::endpoint_of({"s3", settings_.region});
  if (!url) {
    return url;
  }
  const auto& [bucket, key] = operation.object;
  const std::string path = '/' + http::escape(key, "/");
  // A bucket with a dot in its name would not match the certificate.
  if (settings_.path_style.value_or(!amazons) || !aws::is_label(bucket)) {
    return url->below('/' + http::escape(bucket) + (key.empty() ? "" : path), operation.query);
  }
  url->host.insert(0, bucket + '.');
  return url->below(path, operation.query);
}

Result<http::Reply> Service::send(const Operation& operation, Call& call) {
  const auto url = url_of(operation);
  const auto keys = url ? credentials_->get(call) : fail(url.error());
  if (!keys) {
    return fail(keys.error());
  }
  http::Request request{.method = operation.method,
                        .url = *url,
                        .headers = operation.headers,
                        .body = operation.body};
  // Or curl would call it a form.
  request.headers.emplace("content-type", "application/octet-stream");
  return client_->send(aws::sign(request, *keys, {"s3", settings_.region}, http::wall_time()),
                       call);
}

Error refusal(std::string cause, std::string_view code) {
  static const std::map<std::string_view, std::string> remedies = {
      {"AccessDenied",
       "Allow s3:GetObject, s3:PutObject, s3:DeleteObject and s3:AbortMultipartUpload there, and "
       "s3:ListBucket on the bucket"},
      {"AuthorizationHeaderMalformed", check_keys},
      {"ExpiredToken", renew_keys},
      {"InvalidAccessKeyId", check_keys},
      {"InvalidToken", renew_keys},
      {"NoSuchBucket", "Create the bucket, or correct the warehouse"},
      {"NoSuchKey", "Check that no lifecycle rule of the bucket removes a table's files"},
      {"RequestTimeTooSkewed", "Set this host's clock"},
      {"SignatureDoesNotMatch", check_keys}};
  if (const auto remedy = remedies.find(code); remedy != remedies.end()) {
    return lasting_error(std::move(cause), {remedy->second});
  }
  return passing_error(std::move(cause), {"Check the store's health, and `s3.endpoint`"});
}

}  // namespace sinkd::iceberg::s3
