#include "connectors/iceberg/storage/local.hpp"
#include "tests/unit/iceberg_catalog/fixture.hpp"

namespace sinkd::iceberg {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LocalFiles : public Isolated {
 protected:
  std::shared_ptr<Storage> storage = local::make_storage();
  std::string data = folder / "new/data";
};

TEST_F(LocalFiles, EverySpellingOfALocationNamesTheSameFile) {
  ASSERT_OK(storage->write("file://" + data + "/a%20b", "hello", call));
  ASSERT_OK(storage->sync(call));
  EXPECT_EQ(storage->read("file:" + data + "/a%20b", call), "hello");
  EXPECT_EQ(storage->read_part(data + "/a%20b", 1, 3, call), "ell");
  EXPECT_FALSE(storage->read_part(data + "/a%20b", 3, 3, call));
}

TEST_F(LocalFiles, AFileIsNeverOverwritten) {
  ASSERT_OK(storage->write(data + "/a", "first", call));
  EXPECT_FALSE(storage->write(data + "/a", "second", call));
  EXPECT_EQ(storage->read(data + "/a", call), "first");
}

TEST_F(LocalFiles, AnUnfinishedUploadLeavesNothing) {
  ASSERT_OK(storage->create(data + "/a", call).value()->append("half", call));
  EXPECT_THAT(storage->list(data, "", call).value(), IsEmpty());
}

TEST_F(LocalFiles, AListingHasOnlyTheFoldersOwnFilesWithThePrefix) {
  EXPECT_THAT(storage->list(data, "", call).value(), IsEmpty());
  for (const char* name : {"/ours-1", "/theirs-1", "/ours-below/ours-2"}) {
    ASSERT_OK(storage->write(data + name, "", call));
  }
  EXPECT_THAT(storage->list(data, "ours-", call).value(), ElementsAre("ours-1"));
}

TEST_F(LocalFiles, RemovingWhatIsGoneIsNoError) {
  ASSERT_OK(storage->write(data + "/b", "", call));
  ASSERT_OK(storage->remove(std::vector{data + "/a", data + "/b"}, call));
  ASSERT_OK(storage->sync(call));
  EXPECT_TRUE(std::filesystem::is_empty(data));
}

TEST_F(LocalFiles, AnotherKindOfStoreIsRefusedByItsFolder) {
  EXPECT_THAT(trouble(storage->write("gs://lake/data/a", "", call)),
              says("'gs://lake/data'", "s3://"));
}

}  // namespace
}  // namespace sinkd::iceberg
