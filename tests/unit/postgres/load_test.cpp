#include <gmock/gmock.h>

#include "connectors/postgres/load/resumption.hpp"
#include "tests/unit/postgres/fixture.hpp"

namespace sinkd::postgres {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ResumedLoad : public testing::Test {
 protected:
  ResumedLoad() {
    const Table table{.name = "report", .columns = {{.name = "id"}, {.name = "total"}}, .key = {0}};
    inventory.items.push_back(
        {.tracked = {.record = {.name = "report",
                                .key = {"id"},
                                .columns = {{"id", 20, -1}, {"total", 1700, -1}}}},
         .listing = {.name = "report"},
         .shape = {.table = std::make_shared<const Table>(table), .order = "0123456789abcdef"}});
  }

  Result<Delta> open() {
    return resume(inventory, progress, Start::beginning, {{.job = "nightly"}},
                  [](LogLevel, std::string_view) {});
  }

  Progress progress = read_progress("load-progress-v1.txt");
  Inventory inventory{.server = {.system_id = "7301234567890123456", .database = 16384}};
};

TEST_F(ResumedLoad, FormatVersion1OpensAndIsWrittenAsItWasRead) {
  Progress written;
  apply_delta(written, open().value());

  EXPECT_THAT(inventory.items[0].tracked.record.cursor.last, ElementsAre("1000"));
  EXPECT_EQ(written, progress);
}

TEST_F(ResumedLoad, ANewerFormatIsRefused) {
  progress["version"] = "2";
  EXPECT_THAT(open().error().cause, HasSubstr("format version 2"));
}

TEST_F(ResumedLoad, AnotherClusterIsRefused) {
  inventory.server.system_id = "1";
  EXPECT_THAT(open().error().cause, HasSubstr("another cluster"));
}

TEST_F(ResumedLoad, TheProgressOfAJobThatFollowsChangesIsRefused) {
  progress = read_progress("progress-v1.txt");
  EXPECT_THAT(open().error().cause, HasSubstr("follows changes"));
}

}  // namespace
}  // namespace sinkd::postgres
