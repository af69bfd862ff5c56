#include "connectors/postgres/gaps.hpp"

#include <gmock/gmock.h>

namespace sinkd::postgres {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ServerGaps : public testing::Test {
 protected:
  /// As one attempt to open does: notes a restoration, then judges.
  std::string verdict() {
    bookmark.restored = note_restoration(bookmark, server);
    const Result<> same = Gaps(options, 0x500, server.head).in_server(bookmark, server);
    return same ? "goes on" : same.error().cause;
  }

  Options options{{.job = "shop"}};
  ServerState server{.identity = {"1", 1, 5}, .head = 0x600, .started_at = "Monday"};
  Bookmark bookmark{.position = Position{.lsn = 0x500}, .server = server.identity};
};

TEST_F(ServerGaps, AFailoverIsFollowedOnlyIfItForkedAtOrAfterThePosition) {
  server.identity.timeline = 3;
  server.forks = {{1, 0x500}, {2, 0x550}};
  EXPECT_EQ(verdict(), "goes on");
  server.forks[1] = 0x4ff;
  EXPECT_THAT(verdict(), AllOf(HasSubstr("0/4FF"), HasSubstr("0/500"), HasSubstr("0/600")));
  server.forks.erase(1);
  EXPECT_THAT(verdict(), HasSubstr("unknown place"));
}

TEST_F(ServerGaps, ARestoredServerStaysRefusedOnceItHasWrittenPastThePosition) {
  server.head = 0x400;
  EXPECT_THAT(verdict(), HasSubstr("restored"));
  server.head = 0x700;
  EXPECT_THAT(verdict(), HasSubstr("restored"));
  server.started_at = "Tuesday";
  EXPECT_THAT(verdict(), HasSubstr("restored"));
}

TEST_F(ServerGaps, PuttingTheRightServerBackUndoesTheStall) {
  const ServerState right = server;
  server = {.identity = right.identity, .head = 0x400, .started_at = "Tuesday"};
  EXPECT_THAT(verdict(), HasSubstr("restored"));
  server = {.identity = {"2", 1, 5}, .head = 0x900};
  EXPECT_THAT(verdict(), HasSubstr("another cluster"));
  server = right;
  EXPECT_EQ(verdict(), "goes on");
}

TEST(ResetCommand, CanBePastedIntoAShellWhateverTheTableIsCalled) {
  EXPECT_EQ(reset_command({{.job = "shop"}}, {.schema = "v1.2", .name = "it's $HOME"}),
            R"(`sinkd reset shop --table '"v1.2".it'\''s $HOME' --yes`)");
}

}  // namespace
}  // namespace sinkd::postgres
