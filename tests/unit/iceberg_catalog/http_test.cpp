#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/renewing.hpp"
#include "tests/unit/iceberg_catalog/fixture.hpp"
#include "tests/unit/iceberg_catalog/scripted_server.hpp"

namespace sinkd::iceberg::http {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::SizeIs;

class HttpClient : public Isolated {
 protected:
  ScriptedServer server;
  Client client{{.name = "the server", .hint = "Start it"}};
  Request request{.url = Url::parse(server.url()).value()};
};

TEST_F(HttpClient, RepeatsARequestThroughPassingTrouble) {
  server.will_answer({{ScriptedServer::hang_up}, {503}, {200, "hello"}});
  EXPECT_EQ(client.send(request, call).value().body, "hello");
}

TEST_F(HttpClient, FollowsNoRedirect) {
  server.will_answer({{307, "", {{"Location", server.url() + "/elsewhere"}}}});
  EXPECT_EQ(client.send(request, call).value().status, 307);
  EXPECT_THAT(server.lines(), SizeIs(1));
}

TEST_F(HttpClient, GivesUpOnASilentServer) {
  server.will_answer({{ScriptedServer::stay_silent}});
  Call brief(50ms);
  EXPECT_THAT(trouble(client.send(request, brief)), says(server.url(), "in time", "Start it"));
}

TEST_F(HttpClient, SendsNothingOnceStopped) {
  const std::stop_source stop;
  stop.request_stop();
  Call stopped(20s, stop.get_token());
  EXPECT_THAT(trouble(client.send(request, stopped)), says("stopped"));
  EXPECT_THAT(server.lines(), IsEmpty());
}

TEST_F(HttpClient, RefusesALineBreakInAHeader) {
  request.headers["authorization"] = "Bearer abc\r";
  EXPECT_THAT(trouble(client.send(request, call)), says("control character"));
  EXPECT_THAT(server.lines(), IsEmpty());
}

class Renewal : public testing::Test {
 protected:
  struct Ticket {
    int number;
    std::optional<WallTime> expires;
  };

  /// The number of the ticket in use then, or 0 if there is none.
  int at(Duration time) {
    now = WallTime(time);
    return tickets.get(call, now).value_or(Ticket{}).number;
  }

  Call call{1s};
  WallTime now;
  Duration life = 1h;
  bool away = false;
  int issued = 0;
  Renewing<Ticket> tickets{[this](Call&) -> Result<Ticket> {
    return away ? Result<Ticket>(fail(passing_error("away"))) : Ticket{++issued, now + life};
  }};
};

TEST_F(Renewal, ComesFiveMinutesEarly) {
  EXPECT_EQ(at(0min), 1);
  EXPECT_EQ(at(54min), 1);
  EXPECT_EQ(at(55min), 2);
}

TEST_F(Renewal, ComesHalfwayThroughAShortLife) {
  life = 2s;
  EXPECT_EQ(at(0ms), 1);
  EXPECT_EQ(at(999ms), 1);
  EXPECT_EQ(at(1s), 2);
}

TEST_F(Renewal, ThatFailsLeavesTheOldOneInUseUntilItExpires) {
  EXPECT_EQ(at(0min), 1);
  away = true;
  EXPECT_EQ(at(59min), 1);
  EXPECT_EQ(at(60min), 0);
}

}  // namespace
}  // namespace sinkd::iceberg::http
