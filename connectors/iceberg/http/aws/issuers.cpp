#include "connectors/iceberg/http/aws/issuers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <ctime>
#include <fstream>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/aws/environment.hpp"
#include "connectors/iceberg/http/document.hpp"
#include "connectors/iceberg/http/renewing.hpp"
#include "connectors/iceberg/http/xml.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::aws {
namespace {

constexpr auto container_path_variable = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
constexpr auto container_url_variable = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
/// Off EC2 nothing answers, and that should be known soon.
constexpr Duration instance_patience = std::chrono::seconds(2);

/// Of `2030-01-31T12:00:00Z`.
std::optional<WallTime> parse_time(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr) {
    return std::nullopt;
  }
  return WallTime(std::chrono::seconds(::timegm(&parts)));
}

/// Read anew each time, since its owner replaces it.
Result<std::string> read_token(const std::string& file) {
  std::ifstream input(file);
  std::string token;
  if (!std::getline(input, token)) {
    return fail(lasting_error(
        fmt::format("cannot read a token for AWS credentials from '{}'", printable(file)),
        {"Check that the file is there, and that sinkd's user may read it"}));
  }
  return boost::trim_copy(token);
}

Error no_keys(const http::Peer& peer, const http::Reply& reply, const std::string& words = "") {
  return passing_error(
      fmt::format("{} gave no AWS credentials: {}", peer.name, reply.summary(words)), {peer.hint});
}

/// `keys` sign the request, if there are any.
Result<Keys> ask_sts(const std::string& action, const Role& role, http::Parameters parameters,
                     const std::optional<Keys>& keys, Call& call) {
  const Scope scope{"sts", usual_region()};
  const auto endpoint = endpoint_of(scope);
  if (!endpoint) {
    return fail(endpoint.error());
  }
  parameters.insert({{"Action", action},
                     {"Version", "2011-06-15"},
                     {"RoleArn", role.arn},
                     {"RoleSessionName", role.session_name.empty() ? "sinkd" : role.session_name}});
  const std::string body = http::form(parameters);
  const http::Request request{.method = "POST",
                              .url = *endpoint,
                              .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                              .body = body,
                              .secrets = {parameters["WebIdentityToken"]}};
  const http::Peer peer{
      .name = "STS",
      .hint = fmt::format("Check the way to STS, and whom '{}' trusts", printable(role.arn))};
  const auto reply = http::Client(peer).send(
      keys ? sign(request, *keys, scope, http::wall_time()) : request, call);
  if (!reply) {
    return fail(reply.error());
  }
  const http::Xml answer(reply->body);
  const auto field = [&](std::string_view name) {
    return answer.text(fmt::format("{0}Response.{0}Result.Credentials.{1}", action, name));
  };
  Keys issued{field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken"),
              parse_time(field("Expiration"))};
  if (!issued.complete()) {
    return fail(no_keys(peer, *reply, answer.complaint("ErrorResponse.Error")));
  }
  return issued;
}

/// The body of a good answer.
Result<std::string> ask_agent(const http::Peer& peer, const http::Request& request, Call& call) {
  const auto reply = http::Client(peer).send(request, call);
  if (!reply || !reply->ok()) {
    return fail(reply ? no_keys(peer, *reply) : reply.error());
  }
  return reply->body;
}

Result<Keys> keys_from_agent(const http::Peer& peer, const http::Request& request, Call& call) {
  const auto body = ask_agent(peer, request, call);
  if (!body) {
    return fail(body.error());
  }
  const auto answer = document::parse(*body).value_or(boost::json::object());
  const auto field = [&](std::string_view name) {
    return document::text(document::member(answer, name));
  };
  Keys issued{field("AccessKeyId"), field("SecretAccessKey"), field("Token"),
              parse_time(field("Expiration"))};
  if (!issued.complete()) {
    return fail(
        passing_error(fmt::format("{} answered with no AWS credentials", peer.name), {peer.hint}));
  }
  return issued;
}

/// Without TLS, a token and keys may travel only within this host.
bool is_safe_for_an_agent(const http::Url& url) {
  constexpr std::array<std::string_view, 6> own_hosts = {
      "localhost", "127.0.0.1", "[::1]", "169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"};
  return url.scheme == "https" || std::ranges::count(own_hosts, url.host) > 0;
}

}  // namespace

Result<Keys> assume_role(const Role& role, const Keys& keys, Call& call) {
  http::Parameters parameters;
  if (!role.external_id.empty()) {
    parameters["ExternalId"] = role.external_id;
  }
  return ask_sts("AssumeRole", role, parameters, keys, call);
}

Result<Keys> assume_role_with_web_identity(const Role& role, const std::string& token_file,
                                           Call& call) {
  const auto token = read_token(token_file);
  if (!token) {
    return fail(token.error());
  }
  return ask_sts("AssumeRoleWithWebIdentity", role, {{"WebIdentityToken", *token}}, {}, call);
}

bool has_container_agent() {
  return !variable(container_path_variable).empty() || !variable(container_url_variable).empty();
}

Result<Keys> ask_container_agent(Call& call) {
  const std::string path = variable(container_path_variable);
  const auto url = http::Url::parse(path.empty() ? variable(container_url_variable)
                                                 : "http://169.254.170.2" + path);
  if (!url || !is_safe_for_an_agent(*url)) {
    return fail(
        lasting_error(fmt::format("{} is no safe address to get AWS credentials from",
                                  path.empty() ? container_url_variable : container_path_variable),
                      {"Use https://, 127.0.0.1, or the address of the agent of ECS or EKS"}));
  }
  const std::string token_file = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const Result<std::string> token =
      token_file.empty() ? variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : read_token(token_file);
  if (!token) {
    return fail(token.error());
  }
  // curl leaves out a header that is empty.
  return keys_from_agent({.name = "the container's agent",
                          .hint = "Check that the task or the pod has a role",
                          .bypass_proxy = true},
                         {.url = *url, .headers = {{"authorization", *token}}}, call);
}

Result<Keys> ask_instance_metadata(Call& call) {
  const std::string given = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  const auto service = http::Url::parse(given.empty() ? "http://169.254.169.254" : given);
  if (!service) {
    return fail(lasting_error("AWS_EC2_METADATA_SERVICE_ENDPOINT is not an address",
                              {"Write http://HOST:PORT in that variable, and restart sinkd"}));
  }
  const http::Peer peer{
      .name = "the instance metadata service",
      .hint = "On EC2, give the instance a role; a container there needs a hop limit of 2",
      .bypass_proxy = true};
  Call brief(std::min(call.remaining(), instance_patience), call.stop_token());
  const auto token = ask_agent(peer,
                               {.method = "PUT",
                                .url = service->below("/latest/api/token"),
                                .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}},
                               brief);
  if (!token) {
    return fail(token.error());
  }
  http::Request request{.url = service->below("/latest/meta-data/iam/security-credentials/"),
                        .headers = {{"x-aws-ec2-metadata-token", *token}}};
  const auto role = ask_agent(peer, request, brief);
  if (!role) {
    return fail(role.error());
  }
  request.url.path += http::escape(boost::trim_copy(*role), "+=,@");
  return keys_from_agent(peer, request, brief);
}

}  // namespace sinkd::iceberg::aws
