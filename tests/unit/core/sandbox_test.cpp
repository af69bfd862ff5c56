#include "core/model/sandbox.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <sstream>

namespace sinkd {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

namespace fs = std::filesystem;

// As systemd 252 makes them.
constexpr auto strict = R"(280 241 254:0 / / ro,relatime shared:58 master:1 - ext4 /dev/vda rw
281 280 0:44 / /tmp rw,nosuid,nodev shared:74 - tmpfs tmpfs rw,size=2468120k
282 281 0:45 / /tmp/covered rw shared:75 - tmpfs tmpfs rw
283 280 11:0 / /media/disc ro shared:76 - iso9660 /dev/sr0 ro
319 280 0:47 /systemd/inaccessible/dir /home ro,nosuid shared:113 - tmpfs tmpfs rw,mode=755
320 280 0:47 /systemd/inaccessible/dir /run/credentials ro shared:101 - tmpfs tmpfs rw,mode=755
321 281 0:44 /systemd-private-3cca-sinkd.service-upiKOJ/tmp /tmp rw shared:75 - tmpfs tmpfs rw
322 280 254:0 /var/tmp/systemd-private-3cca-sinkd.service-6W7t8c/tmp /var/tmp rw - ext4 /dev/vda rw
323 321 0:44 /bound /tmp/bound ro shared:74 - tmpfs tmpfs rw
324 280 254:0 /srv/my\040export /srv/my\040export rw shared:1 - ext4 /dev/vda rw
)";

Sandbox sandbox_with(const char* mounts) {
  std::istringstream text(mounts);
  return {"sinkd.service", text};
}

std::string hint_of(const std::optional<Sandbox::Barrier>& barrier) {
  return barrier ? barrier->hint() : "";
}

TEST(Sandbox, NamesTheSettingThatHidesAPathAndGivesTheDropIn) {
  const Sandbox sandbox = sandbox_with(strict);
  EXPECT_EQ(hint_of(sandbox.hides("/var/tmp/app/")),
            "The sandbox of sinkd.service hides /var/tmp (PrivateTmp=): run `systemctl edit "
            "sinkd.service`, add the lines `[Service]` `PrivateTmp=no` `ReadWritePaths=/tmp "
            "/var/tmp`, and restart the unit.");
  for (const char* path : {"/tmp", "/tmp/covered/a", "/srv/../tmp/a"}) {
    EXPECT_THAT(hint_of(sandbox.hides(path)), HasSubstr("`PrivateTmp=no`")) << path;
  }
  EXPECT_THAT(hint_of(sandbox.hides("/home/ann/a.log")), HasSubstr("`ProtectHome=read-only`"));
}

TEST(Sandbox, DoesNotHideWhatIsBesideAHiddenFolderOrBoundIntoIt) {
  for (const char* path : {"/tmpfiles/a", "/var/log/a", "/tmp/bound/a", "/run/credentials/a/b"}) {
    EXPECT_EQ(hint_of(sandbox_with(strict).hides(path)), "") << path;
  }
}

TEST(Sandbox, FollowsALinkIntoAHiddenFolderAndGivesUpOnALoop) {
  const fs::path folder = fs::temp_directory_path() / ("sinkd-links-" + std::to_string(getpid()));
  fs::create_directory(folder);
  fs::create_symlink("/home/gone/logs", folder / "logs");
  fs::create_symlink("loop/loop/loop", folder / "loop");
  const Sandbox sandbox =
      sandbox_with("319 280 0:47 /systemd/inaccessible/dir /home ro - tmpfs tmpfs rw");
  EXPECT_TRUE(sandbox.hides(folder / "logs/a.log"));
  EXPECT_FALSE(sandbox.hides(folder / "loop/a.log"));
  fs::remove_all(folder);
}

TEST(Sandbox, ForbidsWritingWhereItIsReadOnlyOrWouldThrowTheFilesAway) {
  const Sandbox sandbox = sandbox_with(strict);
  EXPECT_THAT(hint_of(sandbox.forbids_writing("/srv/gone")),
              testing::AllOf(HasSubstr("install -d"), HasSubstr("`ReadWritePaths=-/srv/gone`")));
  EXPECT_THAT(hint_of(sandbox.forbids_writing("/tmp/out")), HasSubstr("`PrivateTmp=no`"));
  EXPECT_EQ(hint_of(sandbox.forbids_writing("/srv/my export/a")), "");
}

TEST(Sandbox, QuotesAPathForTheShellAndForTheUnit) {
  const std::string hint = hint_of(sandbox_with(strict).forbids_writing("/srv/5% \"Ann's\""));
  EXPECT_THAT(hint, HasSubstr(R"( '/srv/5% "Ann'\''s"'`)"));
  EXPECT_THAT(hint, HasSubstr(R"(`ReadWritePaths="-/srv/5%% \"Ann's\""`)"));
}

TEST(Sandbox, IsNotBlamedForWhatTheHostHasMadeReadOnly) {
  EXPECT_FALSE(sandbox_with(strict).forbids_writing("/media/disc/out"));
  EXPECT_FALSE(sandbox_with("1 0 254:0 / / ro - ext4 /dev/vda ro").forbids_writing("/srv"));
  EXPECT_FALSE(sandbox_with("1 0 254:0 / / rw - ext4 /dev/vda rw\n"
                            "2 1 254:0 /data /srv ro - ext4 /dev/vda rw")
                   .forbids_writing("/srv"));
}

TEST(Sandbox, SaysNothingOfAProcessThatNoUnitStarted) {
  const Sandbox sandbox = Sandbox::of_this_process();
  EXPECT_THAT(sandbox.unit(), IsEmpty());
  EXPECT_FALSE(sandbox.hides("/tmp/a"));
  EXPECT_FALSE(sandbox.forbids_writing("/proc/a"));
}

}  // namespace
}  // namespace sinkd
