#include "connectors/iceberg/format/manifest_list.hpp"

#include "connectors/iceberg/format/avro_fields.hpp"

namespace sinkd::iceberg {
namespace {

using namespace avro;

json::object list_schema() {
  const json::object summary = record(
      "r508",
      {field("contains_null", 509, "boolean"), optional_field("contains_nan", 518, "boolean"),
       optional_field("lower_bound", 510, "bytes"), optional_field("upper_bound", 511, "bytes")});
  return record(
      "manifest_file",
      {field("manifest_path", 500, "string"), field("manifest_length", 501, "long"),
       field("partition_spec_id", 502, "int"), field("content", 517, "int"),
       field("sequence_number", 515, "long"), field("min_sequence_number", 516, "long"),
       field("added_snapshot_id", 503, "long"), field("added_files_count", 504, "int"),
       field("existing_files_count", 505, "int"), field("deleted_files_count", 506, "int"),
       field("added_rows_count", 512, "long"), field("existing_rows_count", 513, "long"),
       field("deleted_rows_count", 514, "long"),
       optional_field("partitions", 507,
                      {{"type", "array"}, {"items", summary}, {"element-id", 508}})});
}

void put_counts(std::string& out, const Manifest::Counts& counts) {
  for (const Status status : {Status::added, Status::existing, Status::deleted}) {
    put_long(out, counts.at(std::to_underlying(status)));
  }
}

Manifest::Counts read_counts(const json::value& entry, int added_id) {
  return {count_at(entry, added_id + 1), count_at(entry, added_id), count_at(entry, added_id + 2)};
}

std::string encoded_summaries(const json::value& summaries) {
  std::string out;
  if (summaries.is_null()) {
    put_null(out);
    return out;
  }
  std::string items;
  for (const json::value& summary : summaries.as_array()) {
    items += static_cast<char>(at(summary, 509).as_bool());
    if (at(summary, 518).is_null()) {
      put_null(items);
    } else {
      put_present(items) += static_cast<char>(at(summary, 518).as_bool());
    }
    for (const int bound : {510, 511}) {
      at(summary, bound).is_null() ? put_null(items)
                                   : put_bytes(put_present(items), text_at(summary, bound));
    }
  }
  put_array(put_present(out), summaries.as_array().size(), items);
  return out;
}

}  // namespace

std::string manifest_list_bytes(const std::vector<Manifest>& manifests, const Snapshot& snapshot) {
  std::string records;
  for (const Manifest& manifest : manifests) {
    put_bytes(records, manifest.path);
    put_long(records, manifest.bytes);
    put_long(records, manifest.spec_id);
    put_long(records, manifest.of_deletes ? 1 : 0);
    put_long(records, manifest.sequence);
    put_long(records, manifest.least_sequence);
    put_long(records, manifest.added_by);
    put_counts(records, manifest.files);
    put_counts(records, manifest.rows);
    records += manifest.partition_summaries;
  }
  const Header header{{"snapshot-id", std::to_string(snapshot.id)},
                      {"parent-snapshot-id",
                       snapshot.parent == no_snapshot ? "null" : std::to_string(snapshot.parent)},
                      {"sequence-number", std::to_string(snapshot.sequence)},
                      {"format-version", "2"}};
  return file_of(list_schema(), header, manifests.size(), records);
}

std::vector<Manifest> read_manifest_list(std::string_view bytes) {
  std::vector<Manifest> manifests;
  read_file(bytes, [&](const json::value& entry) {
    manifests.push_back({.path = text_at(entry, 500),
                         .bytes = count_at(entry, 501),
                         .spec_id = at(entry, 502).to_number<int>(),
                         .of_deletes = number_at(entry, 517).value_or(0) != 0,
                         .sequence = number_at(entry, 515).value_or(0),
                         .least_sequence = number_at(entry, 516).value_or(0),
                         .added_by = at(entry, 503).as_int64(),
                         .files = read_counts(entry, 504),
                         .rows = read_counts(entry, 512),
                         .partition_summaries = encoded_summaries(at(entry, 507))});
  });
  return manifests;
}

}  // namespace sinkd::iceberg
