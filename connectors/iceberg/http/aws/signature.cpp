#include "connectors/iceberg/http/aws/signature.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <vector>

namespace sinkd::iceberg::aws {
namespace {

using Bytes = std::vector<unsigned char>;

constexpr auto algorithm = "AWS4-HMAC-SHA256";

Bytes digest(const EVP_MD* kind, std::string_view text) {
  Bytes sum(EVP_MD_get_size(kind));
  EVP_Digest(text.data(), text.size(), sum.data(), nullptr, kind, nullptr);
  return sum;
}

Bytes hmac(const Bytes& key, std::string_view text) {
  Bytes sum(EVP_MD_get_size(EVP_sha256()));
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), sum.data(), nullptr);
  return sum;
}

std::string hex(const Bytes& bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string sha256(std::string_view text) {
  return hex(digest(EVP_sha256(), text));
}

Bytes signing_key(const Keys& keys, const std::string& day, const Scope& scope) {
  const std::string seed = "AWS4" + keys.secret_access_key;
  Bytes key(seed.begin(), seed.end());
  for (const std::string& step : {day, scope.region, scope.service, std::string("aws4_request")}) {
    key = hmac(key, step);
  }
  return key;
}

}  // namespace

http::Request sign(http::Request request, const Keys& keys, const Scope& scope, WallTime now) {
  const std::string time =
      fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(now)));
  const std::string day = time.substr(0, time.find('T'));
  const std::string body_digest = sha256(request.body);
  request.headers["host"] = request.url.authority();
  request.headers["x-amz-content-sha256"] = body_digest;
  request.headers["x-amz-date"] = time;
  if (!keys.session_token.empty()) {
    request.headers["x-amz-security-token"] = keys.session_token;
    request.secrets.push_back(keys.session_token);
  }

  std::string lines;
  std::string names;
  for (const auto& [name, value] : request.headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  // Every service but S3 escapes the path a second time.
  const std::string path =
      scope.service == "s3" ? request.url.path : http::escape(request.url.path, "/");
  const std::string canonical = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, path,
                                            request.url.query, lines, names, body_digest);
  const std::string purpose =
      fmt::format("{}/{}/{}/aws4_request", day, scope.region, scope.service);
  const std::string statement =
      fmt::format("{}\n{}\n{}\n{}", algorithm, time, purpose, sha256(canonical));
  request.headers["authorization"] = fmt::format(
      "{} Credential={}/{}, SignedHeaders={}, Signature={}", algorithm, keys.access_key_id, purpose,
      names, hex(hmac(signing_key(keys, day, scope), statement)));
  return request;
}

std::string content_md5(std::string_view body) {
  const Bytes sum = digest(EVP_md5(), body);
  Bytes base64(2 * sum.size());
  const int size = EVP_EncodeBlock(base64.data(), sum.data(), static_cast<int>(sum.size()));
  return {base64.begin(), base64.begin() + size};
}

}  // namespace sinkd::iceberg::aws
