#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "connectors/iceberg/format/manifest_list.hpp"

namespace sinkd::iceberg {
namespace {

using namespace std::string_literals;

const Column a_long{.type = Type::int64};
const Column a_string{.type = Type::text};
const Column a_date{.type = Type::date};
const Column a_timestamp{.type = Type::timestamp};
const Column a_price{.type = Type::decimal, .precision = 9, .scale = 2};

std::int64_t applied(std::string_view transform, const Scalar& value, const Column& type) {
  return static_cast<std::int64_t>(
      std::get<Int128>(Transform::read(transform).value().apply(value, type)));
}

/// The hashes are those that the specification lists, without their sign bits.
TEST(Transforms, BucketsHashAsTheSpecificationDoes) {
  constexpr auto hash = "bucket[2147483647]";
  EXPECT_EQ(applied(hash, Int128{34}, {.type = Type::int32}), 2017239379);
  EXPECT_EQ(applied(hash, Int128{34}, a_long), 2017239379);
  EXPECT_EQ(applied(hash, "iceberg"s, a_string), 1210000089);
  EXPECT_EQ(applied(hash, Int128{1420}, a_price), -500754589 & 0x7fffffff);
  EXPECT_EQ(applied(hash, Int128{17486}, a_date), -653330422 & 0x7fffffff);
}

TEST(Transforms, TimesBefore1970RoundDown) {
  for (const char* const period : {"year", "month", "day", "hour"}) {
    EXPECT_EQ(applied(period, Int128{-1}, a_timestamp), -1) << period;
    EXPECT_EQ(applied(period, Int128{0}, a_timestamp), 0) << period;
  }
}

TEST(Transforms, YearsGoOnPastTheStandardCalendar) {
  constexpr std::int64_t days_in_400_years = 146'097;
  EXPECT_EQ(applied("year", Int128{1000 * days_in_400_years}, a_date), 400'000);
  EXPECT_EQ(applied("month", Int128{(1000 * days_in_400_years) - 1}, a_date), 4'799'999);
}

TEST(Transforms, TruncationRoundsNumbersDownAndCountsCharacters) {
  EXPECT_EQ(applied("truncate[10]", Int128{-1}, a_long), -10);
  EXPECT_EQ(applied("truncate[50]", Int128{1065}, a_price), 1050);
  EXPECT_TRUE(Transform::read("truncate[2]").value().apply("é😀x"s, a_string) == Scalar("é😀"s));
}

TEST(Transforms, AMalformedNameIsRefused) {
  for (const char* const text : {"bucket", "bucket[0]", "bucket[-1]", "bucket[4", "day[1]", "z"}) {
    EXPECT_FALSE(Transform::read(text)) << text;
  }
}

TEST(Bounds, ACutUpperBoundIsRaisedAndStaysValidText) {
  const std::string start(15, 'x');
  EXPECT_EQ(short_upper_bound(start + "a", Type::text), start + "a");
  EXPECT_EQ(short_upper_bound(start + "ab", Type::text), start + "b");
  EXPECT_EQ(short_upper_bound(start + "éb", Type::text), start + "ê");
  EXPECT_EQ(short_upper_bound(start + "\U0010ffff!", Type::text), start.substr(1) + "y");
  EXPECT_EQ(short_upper_bound(std::string(17, '\xff'), Type::bytes), std::nullopt);
}

TEST(Bounds, ADecimalTakesTheFewestBytesThatKeepItsSign) {
  EXPECT_EQ(bound_bytes(Int128{127}, a_price), "\x7f");
  EXPECT_EQ(bound_bytes(Int128{128}, a_price), "\0\x80"s);
  EXPECT_EQ(bound_bytes(Int128{-128}, a_price), "\x80");
}

class Manifests : public testing::Test {
 protected:
  Manifests() {
    table.schema = read_schema(json::parse(R"({"schema-id": 0, "fields": []})").as_object());
    entries = {
        {Status::added, file({.path = "new", .partition = {"a/é"s}, .rows = 3})},
        {Status::existing,
         file({.path = "old", .partition = {Scalar()}, .added_by = 1, .sequence = 2})},
        {Status::deleted,
         file({.path = "gone", .partition = {"z"s}, .added_by = 1, .sequence = 1})},
    };
  }
  static FileRef file(File it) {
    it.metrics = Metrics(json::object());
    return std::make_shared<const File>(std::move(it));
  }

  Metadata table;
  Spec spec{.fields = {{.source_id = 1, .id = 1000, .name = "région", .type = a_string}}};
  Snapshot snapshot{.id = 99, .sequence = 7};
  std::vector<Entry> entries;
};

TEST_F(Manifests, NewFilesInheritTheirSequenceNumberAndOldOnesKeepTheirs) {
  const std::vector<Manifest> list =
      read_manifest_list(manifest_list_bytes({summary_of(spec, entries, snapshot)}, snapshot));
  const Files files =
      read_manifest(manifest_bytes(table, spec, entries, snapshot.id), list.at(0), spec);

  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(std::tie(files[0]->path, files[0]->sequence), std::tuple("new", 7));
  EXPECT_EQ(std::tie(files[1]->path, files[1]->sequence), std::tuple("old", 2));
  EXPECT_TRUE(files[0]->partition == entries[0].file->partition);
  EXPECT_TRUE(files[1]->partition == entries[1].file->partition);
  EXPECT_EQ(list.at(0).least_sequence, 2);
}

TEST_F(Manifests, OneThatIsCutShortIsNeverTakenForWhole) {
  const std::string bytes = manifest_bytes(table, spec, entries, snapshot.id);
  const Manifest manifest = summary_of(spec, entries, snapshot);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_ANY_THROW(read_manifest(bytes.substr(0, size), manifest, spec)) << size;
  }
}

TEST_F(Manifests, ABlockWithMoreRecordsThanItsCountIsRefused) {
  const Manifest manifest = summary_of(spec, entries, snapshot);
  std::string list = manifest_list_bytes({manifest, manifest}, snapshot);
  const std::string sync = list.substr(list.size() - 16);
  char& count = list.at(list.find(sync) + sync.size());
  ASSERT_EQ(read_manifest_list(list).size(), 2);
  for (const char one_none_or_negative : {'\2', '\0', '\1'}) {
    count = one_none_or_negative;
    EXPECT_ANY_THROW(read_manifest_list(list));
  }
}

TEST_F(Manifests, APartitionValueOfAnotherTypeThanItsFieldIsRefused) {
  const std::string bytes = manifest_bytes(table, spec, entries, snapshot.id);
  const Column a_digit{.type = Type::decimal, .precision = 1, .scale = 0};
  for (const Column& type : {a_long, a_digit, {.type = Type::uuid}, {.type = Type::boolean}}) {
    spec.fields[0].type = type;
    EXPECT_ANY_THROW(read_manifest(bytes, {}, spec)) << type_text(type);
  }
}

TEST_F(Manifests, AFileOfAnUnknownKindOrAnImpossibleSizeIsRefused) {
  for (const File& it : {File{.content = Content{3}, .partition = {Scalar()}},
                         File{.partition = {Scalar()}, .rows = INT64_MAX}}) {
    entries[0].file = file(it);
    EXPECT_ANY_THROW(read_manifest(manifest_bytes(table, spec, entries, snapshot.id), {}, spec));
  }
}

TEST(Avro, ItemsThatTakeNoBytesCannotTakeTimeOrMemory) {
  const auto read = [](std::string_view schema, std::size_t count, const std::string& records) {
    avro::read_file(avro::file_of(json::parse(schema), {}, count, records), [](const auto&) {});
  };
  EXPECT_ANY_THROW(read(R"("null")", 1000, ""));
  EXPECT_ANY_THROW(read(R"({"type": "array", "items": "null"})", 1, "\4\2\0"s));
  EXPECT_NO_THROW(read(R"({"type": "array", "items": "int"})", 1, "\2\2\0"s));
}

TEST(TableMetadata, ANegativeSequenceNumberIsRefused) {
  json::value file = json::parse(R"({
    "format-version": 2, "table-uuid": "u", "location": "/t", "last-column-id": 0,
    "current-schema-id": 0, "schemas": [{"schema-id": 0, "fields": []}],
    "default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "snapshots": [
      {"snapshot-id": 1, "sequence-number": 0, "timestamp-ms": 1, "manifest-list": "l"}]})");
  EXPECT_TRUE(read_metadata(file.as_object()));
  file.at_pointer("/snapshots/0/sequence-number") = -1;
  EXPECT_FALSE(read_metadata(file.as_object()));
}

/// Each snapshot's id is its sequence number. The last is the current one.
Metadata history(const std::vector<std::pair<SnapshotId, SnapshotId>>& ids_and_parents) {
  Metadata table;
  for (const auto& [id, parent] : ids_and_parents) {
    table.snapshots[id] = {.id = id, .parent = parent, .sequence = id};
    table.current = id;
  }
  return table;
}

TEST(Rollbacks, AreToldFromExpiry) {
  EXPECT_FALSE(has_left_behind(history({{1, -1}, {2, 1}, {3, 2}}), 2, 2));
  EXPECT_FALSE(has_left_behind(history({{3, 2}}), 2, 2));
  EXPECT_FALSE(has_left_behind(history({{9, 8}}), 2, 2));
  EXPECT_TRUE(has_left_behind(history({{2, 1}, {1, -1}}), 2, 2));
  EXPECT_TRUE(has_left_behind(history({{1, -1}, {2, 1}, {3, 1}}), 2, 2));
  EXPECT_TRUE(has_left_behind(history({{3, 1}}), 2, 2));
}

}  // namespace
}  // namespace sinkd::iceberg
