#include "tests/unit/config/fixture.hpp"

namespace sinkd::config {
namespace {

using namespace testing;

std::string listening_on(const std::string& address, const std::string& more = "") {
  return "api: {listen: \"" + address + "\", " + more + "}";
}

TEST_F(Loading, WithNoTokenOnlyLoopbackMayBeListenedOn) {
  for (const char* local : {"127.0.0.1:7470", "127.8.9.1:1", "[::1]:7470", "LocalHost:65535"}) {
    EXPECT_THAT(valid(listening_on(local)).api.listen,
                Optional(Field(&Endpoint::is_loopback, true)));
  }
  for (const char* open : {"0.0.0.0:7470", "[::]:7470", "192.0.2.1:7470"}) {
    EXPECT_THAT(mistakes(listening_on(open)), is_only("sinkd.yaml:1:", "set `api.token`"));
    EXPECT_EQ(valid(listening_on(open, "token: abcdefgh")).api.token, "abcdefgh");
  }
}

TEST_F(Loading, AnAddressToListenOnHasAnIpAddressAndAPort) {
  for (const char* wrong : {"7470", ":7470", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:65536",
                            "127.0.0.1:-1", "::1:7470", "web-1:7470", "http://127.0.0.1:7470"}) {
    EXPECT_THAT(mistakes(listening_on(wrong)), is_only("sinkd.yaml:1:", "127.0.0.1:7470")) << wrong;
  }
}

TEST_F(Loading, ATokenThatNobodyCouldSendIsRefused) {
  for (const char* wrong : {R"(token: "")", R"(token: " ")", R"(token: "a\nb")", "token: é"}) {
    EXPECT_THAT(mistakes(listening_on("127.0.0.1:1", wrong)),
                is_only("sinkd.yaml:1:", "api.token"));
  }
}

TEST_F(Loading, ATokenOrHalfOfTlsIsNotSilentlyWithoutEffect) {
  EXPECT_THAT(mistakes("api: {token: abcdefgh}"), is_only("sinkd.yaml:1:", "listen"));
  EXPECT_THAT(mistakes(listening_on("127.0.0.1:1", "tls: {cert: a.pem}")),
              is_only("sinkd.yaml:1:", "key"));
}

}  // namespace
}  // namespace sinkd::config
