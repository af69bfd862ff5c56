#include "connectors/iceberg/catalog/rest/login.hpp"

#include <fmt/core.h>

#include "connectors/iceberg/catalog/rest/answers.hpp"
#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/aws/environment.hpp"
#include "connectors/iceberg/http/document.hpp"

namespace sinkd::iceberg::rest {
namespace {

http::Request with_token(http::Request request, const std::string& token) {
  request.headers["authorization"] = "Bearer " + token;
  request.secrets.push_back(token);
  return request;
}

class NoLogin : public Login {
 public:
  Result<http::Request> authorize(http::Request request, Call& /*call*/) override {
    return request;
  }
  [[nodiscard]] std::string hint() const override { return "Give the connection an `auth`"; }
};

class BearerLogin : public Login {
 public:
  explicit BearerLogin(std::string token) : token_(std::move(token)) {}

  Result<http::Request> authorize(http::Request request, Call& /*call*/) override {
    return with_token(std::move(request), token_);
  }
  [[nodiscard]] std::string hint() const override {
    return "Check `auth.token`, which may have expired";
  }

 private:
  std::string token_;
};

class OAuth2Login : public Login {
 public:
  OAuth2Login(OAuth2 settings, const http::Tls& tls)
      : settings_(std::move(settings)),
        issuer_{.name = "the token service",
                .hint = "Check that it is running, and `auth.token_url`",
                .tls = tls,
                .tls_key = "tls"} {}

  Result<http::Request> authorize(http::Request request, Call& call) override {
    const auto token = token_.get(call);
    if (!token) {
      return fail(token.error());
    }
    return with_token(std::move(request), token->text);
  }
  bool start_afresh() override {
    token_.forget();
    return true;
  }
  [[nodiscard]] std::string hint() const override {
    return "Check `auth.scope`, and that the catalog trusts `auth.token_url`";
  }

 private:
  struct Token {
    std::string text;
    std::optional<WallTime> expires;
  };

  static constexpr std::int64_t longest_life_seconds = 365 * 24 * 3600;

  [[nodiscard]] std::string form() const {
    http::Parameters fields = {{"grant_type", "client_credentials"},
                               {"client_id", settings_.client_id},
                               {"client_secret", settings_.client_secret}};
    if (!settings_.scope.empty()) {
      fields["scope"] = settings_.scope;
    }
    return http::form(fields);
  }

  Result<Token> fetch(Call& call) const {
    const WallTime asked = http::wall_time();
    const auto reply = http::Client(issuer_).send(
        {.method = "POST",
         .url = settings_.token_url,
         .headers = {{"content-type", "application/x-www-form-urlencoded"}},
         .body = form(),
         .secrets = {settings_.client_secret}},
        call);
    if (!reply) {
      return fail(reply.error());
    }
    const json::object grant = body_of(*reply);
    Token token{document::text(document::member(grant, "access_token"))};
    if (!reply->ok() || token.text.empty()) {
      return fail(refusal(*reply));
    }
    if (const auto life = document::integer_in_text(document::member(grant, "expires_in"))) {
      token.expires =
          asked + std::chrono::seconds(std::clamp<std::int64_t>(*life, 0, longest_life_seconds));
    }
    return token;
  }

  [[nodiscard]] Error refusal(const http::Reply& reply) const {
    const std::string cause = fmt::format("the token service at {} gave no token: {}",
                                          settings_.token_url.origin(), complaint_in(reply));
    if (reply.may_pass()) {
      return passing_error(cause, {issuer_.hint});
    }
    return lasting_error(
        cause, {"Check `auth.client_id`, `auth.client_secret`, `auth.scope` and `auth.token_url`"});
  }

  OAuth2 settings_;
  http::Peer issuer_;
  http::Renewing<Token> token_{[this](Call& call) { return fetch(call); }};
};

class SigV4Login : public Login {
 public:
  SigV4Login(aws::Scope scope, std::shared_ptr<aws::Credentials> credentials)
      : scope_(std::move(scope)), credentials_(std::move(credentials)) {}

  Result<http::Request> authorize(http::Request request, Call& call) override {
    const auto keys = credentials_->get(call);
    if (!keys) {
      return fail(keys.error());
    }
    if (scope_.region.empty()) {
      scope_.region = aws::usual_region();
    }
    return aws::sign(std::move(request), *keys, scope_, http::wall_time());
  }
  bool start_afresh() override {
    credentials_->forget();
    return true;
  }
  [[nodiscard]] std::string hint() const override {
    return "Check the AWS credentials, `auth.region` and `auth.service`";
  }

 private:
  aws::Scope scope_;
  std::shared_ptr<aws::Credentials> credentials_;
};

}  // namespace

std::unique_ptr<Login> make_login(const Settings& settings,
                                  const std::shared_ptr<aws::Credentials>& credentials) {
  if (const auto* bearer = std::get_if<Bearer>(&settings.auth)) {
    return std::make_unique<BearerLogin>(bearer->token);
  }
  if (const auto* oauth2 = std::get_if<OAuth2>(&settings.auth)) {
    return std::make_unique<OAuth2Login>(*oauth2, settings.tls);
  }
  if (const auto* sigv4 = std::get_if<SigV4>(&settings.auth)) {
    return std::make_unique<SigV4Login>(sigv4->scope, credentials);
  }
  return std::make_unique<NoLogin>();
}

}  // namespace sinkd::iceberg::rest
