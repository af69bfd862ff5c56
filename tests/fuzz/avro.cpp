// A table's metadata, and then a manifest list, a manifest or a parcel of that table: either whole,
// or as its schema, its codec and its one block, which can then change their lengths.

#include <zlib.h>
#include <zstd.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "connectors/iceberg/delivery/parcel.hpp"
#include "connectors/iceberg/format/manifest_list.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::manifests {
namespace {

using namespace iceberg;
using namespace std::string_literals;

constexpr std::size_t sync_size = 16;

/// `block` is a count, and then the records.
std::string container_of(std::string_view schema, std::string_view codec, std::string_view block) {
  const std::string sync(sync_size, 's');
  std::string entries;
  for (const std::string_view text :
       std::initializer_list<std::string_view>{"avro.schema", schema, "avro.codec", codec}) {
    avro::put_bytes(entries, text);
  }
  std::string file = "Obj\1";
  avro::put_array(file, 2, entries);
  (file += sync) += block.substr(0, 1);
  avro::put_bytes(file, block.substr(block.empty() ? 0 : 1));
  return file + sync;
}

bool reads_as_list(std::string_view file) {
  const auto list = parsed("list", [&] { return read_manifest_list(file); });
  if (list) {
    const auto essence = [](const Manifest& it) {
      return std::tie(it.path, it.bytes, it.spec_id, it.of_deletes, it.sequence, it.least_sequence,
                      it.added_by, it.files, it.rows, it.partition_summaries);
    };
    require(std::ranges::equal(*list, read_manifest_list(manifest_list_bytes(*list, {})), {},
                               essence, essence),
            "a manifest list can be carried into the next snapshot");
    for (const Manifest& manifest : *list) {
      std::ignore = manifest.live_files() + manifest.live_rows();
    }
  }
  return list.has_value();
}

bool reads_as_manifest(std::string_view file, const Metadata& table) {
  const Spec& spec = table.spec();
  const auto files = parsed("manifest", [&] { return read_manifest(file, {}, spec); });
  if (!files || files->empty()) {
    return files.has_value();
  }
  std::vector<Entry> entries;
  for (const FileRef& it : *files) {
    entries.push_back({.status = Status::existing, .file = it});
  }
  const auto essence = [](const FileRef& it) {
    return std::tie(it->content, it->path, it->partition, it->rows, it->bytes,
                    it->metrics.encoded(), it->referenced, it->added_by, it->sequence);
  };
  const Files again =
      read_manifest(manifest_bytes(table, spec, entries, 1), summary_of(spec, entries, {}), spec);
  require(std::ranges::equal(*files, again, {}, essence, essence),
          "a manifest's files can be carried into another");
  std::ignore = parsed("parcel", [&] { return Parcel::read(file, spec); });
  return true;
}

Result<Metadata> metadata_in(std::string_view text) {
  const auto file = parsed("metadata", [&] { return json::parse(text).as_object(); });
  return file ? read_metadata(*file) : fail(file.error());
}

bool run(std::string_view input) {
  const std::vector<Piece> pieces = pieces_in(input);
  const Piece file = pieces.size() == 4
                         ? Piece(container_of(pieces[1].view(), pieces[2].view(), pieces[3].view()))
                         : pieces.back();
  const Result<Metadata> table = metadata_in(pieces.front().view());
  if (!table) {
    return reads_as_list(file.view());
  }
  for (const auto& [id, snapshot] : table->snapshots) {
    has_left_behind(*table, id, snapshot.sequence);
  }
  return reads_as_manifest(file.view(), *table);
}

std::string compressed(std::string_view codec, std::string_view records) {
  std::string bytes(records.size() + 1024, '\0');
  if (codec == "zstandard") {
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), records.data(), records.size(), 1));
    return bytes;
  }
  uLongf size = bytes.size();
  compress(reinterpret_cast<Bytef*>(bytes.data()), &size,
           reinterpret_cast<const Bytef*>(records.data()), records.size());
  return bytes.substr(2, size - 6);  // Avro has neither zlib's header nor its checksum.
}

/// Of a file with one block.
std::string in_pieces(const std::string& metadata, std::string_view file,
                      const std::string& codec = "null") {
  const std::string schema = avro::read_file(file, [](const auto&) {}).at("avro.schema");
  file.remove_prefix(file.find(file.substr(file.size() - sync_size)) + sync_size);
  std::string block;
  avro::put_long(block, avro::take_long(file));
  const std::string_view records = avro::take_bytes(file);
  block += codec == "null" ? std::string(records) : compressed(codec, records);
  return input_of({metadata, schema, codec, block});
}

/// Of a table with a column of that type, partitioned by it.
std::string metadata_of(const json::value& type, std::string_view transform) {
  json::value file = json::parse(R"({
    "format-version": 2, "table-uuid": "u", "location": "/t/", "last-column-id": 3,
    "current-schema-id": 0, "schemas": [{"schema-id": 0, "identifier-field-ids": [1], "fields": [
      {"id": 1, "name": "a", "required": true},
      {"id": 2, "name": "b", "required": false,
       "type": {"type": "list", "element-id": 3, "element": "double", "element-required": false}}]}],
    "default-spec-id": 0, "partition-specs": [
      {"spec-id": 0, "fields": [{"source-id": 1, "field-id": 1000, "name": "p"}]}],
    "properties": {"k": "v"}, "refs": {"t": {"snapshot-id": 1, "type": "tag"}},
    "current-snapshot-id": 2, "snapshots": [
      {"snapshot-id": 1, "sequence-number": 1, "timestamp-ms": 1, "manifest-list": "l"},
      {"snapshot-id": 2, "parent-snapshot-id": 0, "sequence-number": 3, "timestamp-ms": 2,
       "manifest-list": "m", "summary": {"total-files-size": "7"}}]})");
  file.at_pointer("/schemas/0/fields/0").as_object()["type"] = type;
  file.at_pointer("/partition-specs/0/fields/0").as_object()["transform"] = transform;
  return serialize(file);
}

Inputs seeds() {
  const std::string lake = "tests/unit/iceberg/lake-v1/shop/bag/metadata";
  const std::string recorded = contents_of(files_in(lake, ".json").back());
  Inputs inputs;
  for (const std::filesystem::path& path : files_in(lake, ".avro")) {
    const bool is_list = path.filename().string().starts_with("snap-");
    inputs.push_back(input_of({is_list ? "" : recorded, contents_of(path)}));
  }
  const json::object bounds{{"125", json::array{{{"126", deleted_path_id}, {"127", "path"}}}},
                            {"128", json::array{{{"129", deleted_path_id}, {"130", "path"}}}}};
  for (const auto& [type, transform, value, codec] :
       std::initializer_list<std::tuple<const char*, const char*, Scalar, const char*>>{
           {"string", "truncate[2]", "é"s, "null"},
           {"decimal(9, 2)", "identity", Int128{-128}, "null"},
           {"uuid", "identity", std::string(16, 'u'), "null"},
           {"boolean", "identity", Int128{1}, "null"},
           {"timestamptz", "day", Int128{20'000}, "deflate"},
           {"long", "bucket[16]", Scalar(), "zstandard"}}) {
    const std::string metadata = metadata_of(type, transform);
    const Metadata table = metadata_in(metadata).value();
    const std::vector<Entry> entries{
        {.file = std::make_shared<const File>(File{.content = Content::position_deletes,
                                                   .path = "a",
                                                   .partition = {value},
                                                   .rows = 3,
                                                   .metrics = Metrics(bounds)})}};
    inputs.push_back(in_pieces(metadata, manifest_bytes(table, table.spec(), entries, 1), codec));
    inputs.push_back(
        in_pieces("", manifest_list_bytes({summary_of(table.spec(), entries, {})}, {}), codec));
  }
  return inputs;
}

const Registration registration({.name = "avro", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::manifests
