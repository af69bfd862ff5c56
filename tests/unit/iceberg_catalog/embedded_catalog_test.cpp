#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "tests/unit/iceberg_catalog/fixture.hpp"

namespace sinkd::iceberg {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

constexpr auto definition = R"({
    "schema": {"type": "struct",
               "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]},
    "partition-spec": {"fields": []}, "properties": {"format-version": "2", "a": "b"}})";

json::array main_is(const json::value& snapshot_id) {
  return json::array(
      1, json::object{
             {"type", "assert-ref-snapshot-id"}, {"ref", "main"}, {"snapshot-id", snapshot_id}});
}

json::array add_snapshot(std::int64_t id, std::int64_t sequence_number) {
  return array(fmt::format(R"([
      {{"action": "add-snapshot",
        "snapshot": {{"snapshot-id": {0}, "sequence-number": {1}, "timestamp-ms": 1}}}},
      {{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": {0}}}])",
                           id, sequence_number));
}

class EmbeddedTables : public Isolated {
 protected:
  std::unique_ptr<Catalog> connect() const { return open("catalog: embedded, warehouse: lake"); }
  json::object create(const Identifier& table = orders) {
    return catalog->create(table, object(definition), call).value().metadata;
  }
  json::object commit(const json::array& updates) {
    return catalog->commit(orders, {}, updates, call).value().value();
  }
  /// As another process finds it.
  json::object stored() { return connect()->load(orders, call).value().value().metadata; }

  std::filesystem::path lake = folder / "lake";
  std::unique_ptr<Catalog> catalog = connect();
};

TEST_F(EmbeddedTables, LookingCreatesNothing) {
  ASSERT_OK(catalog->check(call));
  EXPECT_FALSE(catalog->load(orders, call).value());
  EXPECT_FALSE(catalog->commit(orders, {}, {}, call).value());
  ASSERT_OK(catalog->drop(orders, call));
  EXPECT_FALSE(exists(lake));
}

TEST_F(EmbeddedTables, ATableIsCreatedOnce) {
  const json::object metadata = create();
  EXPECT_EQ(metadata.at("format-version"), 2);
  EXPECT_EQ(metadata.at("properties"), object(R"({"a": "b"})"));
  EXPECT_EQ(metadata.at("location").as_string(), "file://" + lake.string() + "/shop/orders");
  EXPECT_TRUE(exists(lake / "catalog.db"));
  EXPECT_EQ(create(), metadata);
  EXPECT_EQ(stored(), metadata);
}

TEST_F(EmbeddedTables, NoNameLeadsOutOfTheWarehouseOrOntoTheCatalog) {
  EXPECT_EQ(create({{".."}, "../é"}).at("location").as_string(),
            "file://" + lake.string() + "/~2E~2E/~2E~2E~2F~C3~A9");
  create({{"catalog", "db"}, std::string(300, 'x')});
  EXPECT_TRUE(is_directory(lake / "catalog~2Edb"));
}

TEST_F(EmbeddedTables, ACommitOnAStaleParentOrSequenceNumberChangesNothing) {
  create();
  constexpr std::int64_t id = 9007199254740993;  // No double holds it.
  ASSERT_TRUE(connect()->commit(orders, main_is(nullptr), add_snapshot(id, 1), call).value());
  const json::object before = stored();
  EXPECT_FALSE(catalog->commit(orders, main_is(nullptr), add_snapshot(2, 2), call).value());
  EXPECT_FALSE(catalog->commit(orders, main_is(id - 1), add_snapshot(2, 2), call).value());
  EXPECT_FALSE(catalog->commit(orders, main_is(id), add_snapshot(2, 1), call).value());
  EXPECT_EQ(stored(), before);
  EXPECT_TRUE(catalog->commit(orders, main_is(id), add_snapshot(2, 2), call).value());
}

TEST_F(EmbeddedTables, OfWritersThatRaceOnOneParentExactlyOneWins) {
  create();
  std::atomic<int> winners = 0;
  std::vector<std::jthread> writers;
  for (int id = 1; id <= 8; ++id) {
    writers.emplace_back([&winners, id, own = connect()] {
      Call own_call(std::chrono::seconds(20));
      const auto outcome = own->commit(orders, main_is(nullptr), add_snapshot(id, id), own_call);
      ASSERT_OK(outcome);
      winners += outcome->has_value() ? 1 : 0;
    });
  }
  writers.clear();
  EXPECT_EQ(winners, 1);
  EXPECT_THAT(stored().at("snapshots").as_array(), SizeIs(1));
}

TEST_F(EmbeddedTables, SchemasAndSpecsGetTheirIdsFromTheCatalog) {
  create();
  const json::object metadata = commit(array(R"([
      {"action": "add-schema", "schema": {"type": "struct", "fields": [
          {"id": 1, "name": "id", "type": "long", "required": true},
          {"id": 2, "name": "tags", "required": false,
           "type": {"type": "list", "element-id": 3, "element": "string"}}]}},
      {"action": "set-current-schema", "schema-id": -1},
      {"action": "add-spec",
       "spec": {"fields": [{"source-id": 1, "name": "b", "transform": "bucket[4]"}]}},
      {"action": "set-default-spec", "spec-id": -1},
      {"action": "remove-properties", "removals": ["a"]}])"));
  EXPECT_EQ(metadata.at("current-schema-id"), 1);
  EXPECT_EQ(metadata.at("last-column-id"), 3);
  EXPECT_EQ(metadata.at("default-spec-id"), 1);
  EXPECT_EQ(metadata.at("last-partition-id"), 1000);
  EXPECT_THAT(metadata.at("properties").as_object(), IsEmpty());
}

TEST_F(EmbeddedTables, ExpiryLeavesNoGapInTheSnapshotLog) {
  create();
  for (int id = 1; id <= 3; ++id) {
    commit(add_snapshot(id, id));
  }
  const auto metadata = commit(array(R"([{"action": "remove-snapshots", "snapshot-ids": [2]}])"));
  EXPECT_THAT(metadata.at("snapshots").as_array(), SizeIs(2));
  EXPECT_THAT(metadata.at("snapshot-log").as_array(), SizeIs(1));
}

TEST_F(EmbeddedTables, OldMetadataFilesGoWhenTheTableAsksForThat) {
  const std::string location = create().at("location").as_string().c_str();
  commit(array(R"([{"action": "set-properties", "updates": {
      "write.metadata.previous-versions-max": "2",
      "write.metadata.delete-after-commit.enabled": "true"}}])"));
  for (int id = 1; id <= 5; ++id) {
    commit(add_snapshot(id, id));
  }
  const LoadedTable table = catalog->load(orders, call).value().value();
  EXPECT_THAT(table.metadata.at("metadata-log").as_array(), SizeIs(2));
  EXPECT_THAT(table.storage->list(location + "/metadata", "", call).value(), SizeIs(3));
}

TEST_F(EmbeddedTables, ACommitWithABadUpdateIsNotAppliedInPart) {
  const json::object before = create();
  json::array updates = add_snapshot(1, 1);
  updates.push_back(object(R"({"action": "levitate"})"));
  EXPECT_THAT(trouble(catalog->commit(orders, {}, updates, call)), says("levitate"));
  EXPECT_EQ(catalog->load(orders, call).value().value().metadata, before);
}

TEST_F(EmbeddedTables, ADroppedTableTakesOnlyItsOwnFiles) {
  create();
  create({{"shop"}, "orders2"});
  ASSERT_OK(catalog->drop(orders, call));
  EXPECT_FALSE(catalog->load(orders, call).value());
  EXPECT_FALSE(exists(lake / "shop/orders"));
  EXPECT_TRUE(exists(lake / "shop/orders2"));
}

TEST_F(EmbeddedTables, ADamagedCatalogIsNotTakenForAnEmptyOne) {
  write("lake/catalog.db", std::string(4096, 'x'));
  EXPECT_THAT(trouble(catalog->load(orders, call)), says("catalog.db", "damaged"));
}

}  // namespace
}  // namespace sinkd::iceberg
