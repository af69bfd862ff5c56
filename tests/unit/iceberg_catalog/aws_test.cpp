#include <fmt/core.h>

#include "connectors/iceberg/http/aws/credentials.hpp"
#include "connectors/iceberg/http/aws/environment.hpp"
#include "tests/unit/iceberg_catalog/fixture.hpp"
#include "tests/unit/iceberg_catalog/scripted_server.hpp"

namespace sinkd::iceberg::aws {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using Answer = ScriptedServer::Answer;

const WallTime start_of_2100(4'102'444'800s);
const Answer agents_keys{200, R"({"AccessKeyId": "issued", "SecretAccessKey": "x", "Token": "t",
                                  "Expiration": "2100-01-01T00:00:00Z"})"};

Answer sts_keys(std::string_view action) {
  return {200, fmt::format("<{0}Response><{0}Result><Credentials><AccessKeyId>issued</AccessKeyId>"
                           "<SecretAccessKey>x</SecretAccessKey><SessionToken>t</SessionToken>"
                           "<Expiration>2100-01-01T00:00:00.000Z</Expiration>"
                           "</Credentials></{0}Result></{0}Response>",
                           action)};
}

TEST(AwsSignature, IsTheOneThatBotocoreComputes) {
  const auto signature = [](const std::string& service) {
    const http::Request request{.method = "POST",
                                .url = *http::Url::parse("https://h.example/a%3Ab/c?d=&e=%2F"),
                                .body = "hello"};
    return sign(request, {"id", "secret", "token"}, {service, "eu-west-1"}, start_of_2100)
        .headers["authorization"];
  };
  EXPECT_THAT(signature("s3"),
              EndsWith("ad7b660d0361977e415dbca62f900e2bc0000e80398c48d18d42c1524288016a"));
  EXPECT_THAT(signature("glue"),
              EndsWith("a1b4e8f445faf6edd15b229eb7255bc803acf3d8d14a8801cb79552ddf0edf47"));
}

/// Every service that could hand out keys is `issuer`.
class AwsCredentials : public Isolated {
 protected:
  AwsCredentials() {
    set_variable("AWS_ENDPOINT_URL_STS", issuer.url());
    set_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT", issuer.url());
  }

  Result<Keys> find() { return make_credentials({})->get(call); }
  void expect_issued_keys() {
    const auto keys = find();
    ASSERT_OK(keys);
    EXPECT_EQ(keys->access_key_id, "issued");
    EXPECT_EQ(keys->session_token, "t");
    EXPECT_EQ(keys->expires, start_of_2100);
  }

  ScriptedServer issuer;
};

TEST_F(AwsCredentials, TheConfigurationComesBeforeVariablesAndThoseBeforeFiles) {
  write(".aws/credentials", "[default]\naws_access_key_id = filed\naws_secret_access_key = x\n");
  EXPECT_EQ(find().value().access_key_id, "filed");
  set_variable("AWS_ACCESS_KEY_ID", "variable");
  set_variable("AWS_SECRET_ACCESS_KEY", "x");
  EXPECT_EQ(find().value().access_key_id, "variable");
  EXPECT_EQ(make_credentials(Keys{"given", "x"})->get(call).value().access_key_id, "given");
}

TEST_F(AwsCredentials, AProfileIsReadFromBothFiles) {
  write(".aws/config",
        "[default]\nregion = us-west-2\n[profile lake]\r\nregion=eu-west-1\r\n# region = no\n"
        "s3 =\n  region = nested\naws_access_key_id = overruled\n");
  write(".aws/credentials", "[lake]\naws_access_key_id = id\naws_secret_access_key = a=b\n");
  set_variable("AWS_PROFILE", "lake");
  EXPECT_EQ(usual_region(), "eu-west-1");
  EXPECT_EQ(find().value().access_key_id, "id");
  EXPECT_EQ(find().value().secret_access_key, "a=b");
}

TEST_F(AwsCredentials, AProfileThatCannotBeUsedIsNotPassedOver) {
  set_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.url());
  write(".aws/config",
        "[default]\nsso_session = work\n[profile loop]\nrole_arn = r\nsource_profile = loop\n");
  EXPECT_THAT(trouble(find()), says("`sso_session`"));
  for (const char* name : {"missing", "loop"}) {
    set_variable("AWS_PROFILE", name);
    EXPECT_THAT(trouble(find()), says(name, "has no credentials"));
  }
  EXPECT_THAT(issuer.lines(), IsEmpty());
}

TEST_F(AwsCredentials, AProfileMayAssumeARole) {
  write(".aws/config", "[default]\nrole_arn = arn:r\nsource_profile = base\nexternal_id = e\n");
  write(".aws/credentials", "[base]\naws_access_key_id = base\naws_secret_access_key = x\n");
  issuer.will_answer({sts_keys("AssumeRole")});
  expect_issued_keys();
  EXPECT_THAT(issuer.heard(0).body, says("Action=AssumeRole&", "RoleArn=arn%3Ar", "ExternalId=e"));
  EXPECT_THAT(issuer.headers("authorization"), ElementsAre(says("=base/", "/sts/")));
}

TEST_F(AwsCredentials, AWebIdentityIsTradedForKeysAndNeverShown) {
  set_variable("AWS_ROLE_ARN", "arn:r");
  set_variable("AWS_WEB_IDENTITY_TOKEN_FILE", write("token", "first\n"));
  issuer.will_answer({sts_keys("AssumeRoleWithWebIdentity"),
                      {400,
                       "<ErrorResponse><Error><Code>InvalidIdentityToken</Code>"
                       "<Message>second is bad</Message></Error></ErrorResponse>"}});
  expect_issued_keys();
  EXPECT_THAT(issuer.heard(0).body, EndsWith("WebIdentityToken=first"));
  write("token", "second");
  EXPECT_THAT(trouble(find()), says("InvalidIdentityToken: *** is bad", "arn:r"));
}

TEST_F(AwsCredentials, AContainersAgentIsAskedWithItsToken) {
  set_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.url() + "/v1/credentials");
  set_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", write("token", "pod"));
  issuer.will_answer({agents_keys});
  expect_issued_keys();
  EXPECT_THAT(issuer.lines(), ElementsAre("GET /v1/credentials"));
  EXPECT_THAT(issuer.headers("authorization"), ElementsAre("pod"));
}

TEST_F(AwsCredentials, InstanceMetadataIsAskedWithASessionUnlessItIsDisabled) {
  EXPECT_THAT(trouble(find()), says("found no AWS credentials", "`s3.access_key_id`"));
  set_variable("AWS_EC2_METADATA_DISABLED", "false");
  issuer.will_answer({{200, "session"}, {200, "writer\n"}, agents_keys});
  expect_issued_keys();
  EXPECT_THAT(issuer.lines(), ElementsAre("PUT /latest/api/token",
                                          "GET /latest/meta-data/iam/security-credentials/",
                                          "GET /latest/meta-data/iam/security-credentials/writer"));
  EXPECT_THAT(issuer.headers("x-aws-ec2-metadata-token"), ElementsAre("", "session", "session"));
}

}  // namespace
}  // namespace sinkd::iceberg::aws
