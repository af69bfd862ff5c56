#include "connectors/kafka/link.hpp"

#include <gmock/gmock.h>

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Brokers : public testing::Test {
 protected:
  void connect(const std::string& address, std::int32_t id) {
    link.on_state(address, id, "UP", start);
    link.on_outcome(Api::find_coordinator, RD_KAFKA_RESP_ERR_NO_ERROR, start);
  }
  void refuse(const std::string& address, std::int32_t id) {
    link.on_state(address, id, "CONNECT", start);
    link.on_state(address, id, "DOWN", start);
    link.on_failure(RD_KAFKA_RESP_ERR__TRANSPORT,
                    "Connect to " + address + " failed: refused (after 3ms in state CONNECT)");
  }

  Link link;
  Instant start = Instant() + 1h;
};

TEST_F(Brokers, AnAddressThatNeverAnsweredIsGivenUpQuickly) {
  refuse("a:1", -1);
  EXPECT_FALSE(link.hopeless(start, start + 100ms));
  EXPECT_TRUE(link.hopeless(start, start + 600ms));
  EXPECT_EQ(link.trouble(start).value().cause, "Connect to a:1 failed: refused");
}

TEST_F(Brokers, AFailedHandshakeIsNotBlamedOnAnAncientBroker) {
  refuse("a:1", -1);
  link.on_failure(RD_KAFKA_RESP_ERR__TRANSPORT,
                  "Disconnected while requesting ApiVersion: might be caused by broker version < "
                  "0.10 (see api.version.request) (after 0ms in state APIVERSION_QUERY)");
  EXPECT_EQ(link.trouble(start).value().cause, "Disconnected while requesting ApiVersion");
}

TEST_F(Brokers, ARefusedLoginNeedsAnOperatorAndOneThatIsCutShortDoesNot) {
  refuse("a:1", -1);
  const auto recovery_from = [&](std::string_view text) {
    link.on_failure(RD_KAFKA_RESP_ERR__AUTHENTICATION, text);
    return link.trouble(start).value().recovery;
  };
  EXPECT_EQ(recovery_from("SASL authentication error: Authentication failed"),
            Recovery::needs_operator);
  EXPECT_EQ(recovery_from("SaslAuthenticateRequest failed: Local: Broker transport failure"),
            Recovery::retry);
}

TEST_F(Brokers, AHiccupIsRiddenOut) {
  connect("a:1", 1);
  refuse("a:1", 1);
  EXPECT_FALSE(link.hopeless(start, start + 1s));
  EXPECT_TRUE(link.hopeless(start, start + 3s));
  connect("a:1", 1);
  EXPECT_FALSE(link.hopeless(start, start + 3s));
  EXPECT_FALSE(link.trouble(start));
}

TEST_F(Brokers, AnOutageWhileNobodyWaitedDoesNotCount) {
  refuse("a:1", -1);
  EXPECT_FALSE(link.hopeless(start + 1min, start + 1min + 100ms));
}

TEST_F(Brokers, ThereIsHopeWhileOneAttemptIsUnderWay) {
  refuse("a:1", -1);
  link.on_state("b:1", -1, "SSL_HANDSHAKE", start);
  EXPECT_FALSE(link.hopeless(start, start + 1min));
}

TEST_F(Brokers, AnUnreachableAddressThatTheClusterGaveIsBlamedOnItsListeners) {
  connect("a:1", -1);
  refuse("inside:1", 1);
  EXPECT_FALSE(link.hopeless(start, start + 1min));
  EXPECT_THAT(link.trouble(start).value().hints, ElementsAre(HasSubstr("advertised.listeners")));
}

TEST_F(Brokers, ADeadSpareAddressIsNotBlamedWhileAnotherAnswers) {
  refuse("a:1", -1);
  connect("b:1", 2);
  EXPECT_FALSE(link.trouble(start));
  EXPECT_EQ(link.connected_broker(), 2);
}

TEST_F(Brokers, AHandshakeIsNoAnswer) {
  link.on_state("a:1", -1, "DOWN", start);
  link.on_failure(RD_KAFKA_RESP_ERR__AUTHENTICATION, "invalid credentials");
  link.on_outcome(Api::sasl_authenticate, RD_KAFKA_RESP_ERR_NO_ERROR, start);
  EXPECT_TRUE(link.hopeless(start, start + 1s));
  EXPECT_THAT(link.trouble(start).value().hints, ElementsAre(HasSubstr("sasl.password")));
}

TEST_F(Brokers, ANameThatDoesNotResolveIsBlamedOnDns) {
  link.on_state("a:1", -1, "DOWN", start);
  link.on_failure(RD_KAFKA_RESP_ERR__RESOLVE, "Failed to resolve 'a:1'");
  EXPECT_THAT(link.trouble(start).value().hints, ElementsAre(HasSubstr("DNS")));
}

TEST_F(Brokers, SilenceIsCalledSilence) {
  connect("a:1", 1);
  EXPECT_EQ(link.trouble(start + 5s).value().cause, "the broker does not answer");
}

}  // namespace
}  // namespace sinkd::kafka
