#include "daemon/service/gate.hpp"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

#include "config/api.hpp"
#include "config/scalars.hpp"

namespace sinkd {
namespace {

using http::Code;
using http::failure;

/// Digests have one length, so the time tells nothing of the token's either.
bool same_in_constant_time(std::string_view given, std::string_view token) {
  const auto digest = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes.data());
    return bytes;
  };
  return CRYPTO_memcmp(digest(given).data(), digest(token).data(), SHA256_DIGEST_LENGTH) == 0;
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  const std::size_t start = authorization.find_first_not_of(' ', scheme.size());
  const bool is_bearer = config::lower_case(authorization.substr(0, scheme.size())) == scheme;
  return is_bearer && start != std::string_view::npos ? authorization.substr(start) : "";
}

bool is_public(const http::Request& request) {
  const auto& path = request.path;
  return request.method == "GET" && (path.empty() || (path.size() == 1 && path[0] == "health") ||
                                     (path.size() == 2 && path[0] == "page"));
}

/// A page from elsewhere can reach loopback by having its own name resolve there, and a browser
/// then sends that name.
bool is_addressed_locally(const http::Request& request) {
  const std::optional<config::Endpoint> host = config::parse_endpoint(request.host);
  return request.host.empty() || (host && host->is_loopback);
}

}  // namespace

std::optional<http::Response> refusal_of(const http::Request& request,
                                         const std::optional<std::string>& token) {
  if (token) {
    if (is_public(request) || same_in_constant_time(bearer_token(request.authorization), *token)) {
      return std::nullopt;
    }
    return failure(
        Code::unauthorized,
        request.authorization.empty() ? "this route needs the token" : "the token is wrong",
        {"Send the value of `api.token` as `Authorization: Bearer TOKEN`."});
  }
  if (!is_addressed_locally(request)) {
    return failure(Code::forbidden, "with no token, the Host must be local",
                   {"Use localhost or 127.0.0.1, or set `api.token`."});
  }
  if (request.method != "GET") {
    return failure(Code::forbidden, "with no token, this port answers only GET",
                   {"Use the sinkd command or the Unix socket, or set `api.token`."});
  }
  return std::nullopt;
}

}  // namespace sinkd
