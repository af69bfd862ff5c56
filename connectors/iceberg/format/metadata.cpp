#include "connectors/iceberg/format/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <charconv>
#include <ranges>

#include "connectors/iceberg/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg {
namespace {

constexpr int supported_version = 2;
constexpr int before_first_partition_id = 999;

/// `fallback` stands in for what is missing or null.
json::value optional_at(const json::object& object, std::string_view key,
                        const json::value& fallback) {
  const json::value* const value = object.if_contains(key);
  return value != nullptr && !value->is_null() ? *value : fallback;
}

std::int64_t number_at(const json::object& object, std::string_view key, std::int64_t fallback) {
  return optional_at(object, key, fallback).as_int64();
}

std::string text_at(const json::object& object, std::string_view key) {
  return std::string(object.at(key).as_string());
}

Snapshot read_snapshot(const json::object& entry) {
  Snapshot snapshot{.id = entry.at("snapshot-id").as_int64(),
                    .parent = number_at(entry, "parent-snapshot-id", no_snapshot),
                    .sequence = number_at(entry, "sequence-number", 0),
                    .unix_milliseconds = entry.at("timestamp-ms").as_int64(),
                    .manifest_list = text_at(entry, "manifest-list")};
  if (snapshot.sequence < 0) {
    throw std::runtime_error("a snapshot's sequence number is negative");
  }
  const json::value* const summary = entry.if_contains("summary");
  const json::value* const total =
      summary != nullptr ? summary->as_object().if_contains("total-files-size") : nullptr;
  if (total != nullptr && total->is_string()) {
    const std::string_view digits = total->get_string();
    std::from_chars(digits.begin(), digits.end(), snapshot.total_bytes.emplace());
  }
  return snapshot;
}

/// An old spec may name a column that has been dropped since.
std::optional<Column> latest_type_of(int id, const Schema& current, const json::array& schemas) {
  if (const Field* const field = current.find(id)) {
    return field->column;
  }
  for (const json::value& definition : std::views::reverse(schemas)) {
    if (const Schema schema = read_schema(definition.as_object()); schema.find(id) != nullptr) {
      return schema.find(id)->column;
    }
  }
  return std::nullopt;
}

Result<Spec> read_spec(const json::value& entry, const Schema& current,
                       const json::array& schemas) {
  Spec spec{.id = entry.at("spec-id").to_number<int>()};
  for (const json::value& field : entry.at("fields").as_array()) {
    const int source_id = field.at("source-id").to_number<int>();
    const std::string name = text_at(field.as_object(), "name");
    const auto transform = Transform::read(field.at("transform").as_string());
    const auto source = latest_type_of(source_id, current, schemas);
    const auto type = transform && source ? transform->result_type(*source) : std::nullopt;
    if (!type) {
      return fail(lasting_error(
          fmt::format("has the partition field '{}', which sinkd cannot work out", printable(name)),
          {"Use a table that is not partitioned by a float, a nested field or a custom "
           "transform."}));
    }
    spec.fields.push_back({.source_id = source_id,
                           .id = field.at("field-id").to_number<int>(),
                           .name = name,
                           .transform = *transform,
                           .type = *type});
  }
  return spec;
}

void read_history(const json::object& file, Metadata& table) {
  if (const json::value* const snapshots = file.if_contains("snapshots")) {
    for (const json::value& entry : snapshots->as_array()) {
      Snapshot snapshot = read_snapshot(entry.as_object());
      table.snapshots[snapshot.id] = std::move(snapshot);
    }
  }
  const json::value refs = optional_at(file, "refs", json::object());
  for (const auto& [name, ref] : refs.as_object()) {
    if (name == "main") {
      table.main_ref = json::object(ref.as_object(), json::storage_ptr());
    } else {
      table.other_refs[std::string(name)] = {.snapshot = ref.at("snapshot-id").as_int64(),
                                             .is_branch = ref.at("type") == "branch"};
    }
  }
}

Result<Metadata> read_or_throw(const json::object& file) {
  if (const std::int64_t version = file.at("format-version").as_int64();
      version != supported_version) {
    return fail(lasting_error(
        fmt::format("has format version {}, and sinkd writes only version 2", version),
        {version < supported_version
             ? "Set the table's property `format-version` to 2, or name another table."
             : "Name another table: sinkd makes those that are missing."}));
  }
  Metadata table{.uuid = text_at(file, "table-uuid"),
                 .location = text_at(file, "location"),
                 .last_sequence = number_at(file, "last-sequence-number", 0),
                 .updated_unix_milliseconds = number_at(file, "last-updated-ms", 0),
                 .last_column_id = file.at("last-column-id").to_number<int>(),
                 .last_partition_id = static_cast<int>(
                     number_at(file, "last-partition-id", before_first_partition_id)),
                 .default_spec_id = file.at("default-spec-id").to_number<int>(),
                 .current = number_at(file, "current-snapshot-id", no_snapshot)};
  table.location.erase(table.location.find_last_not_of('/') + 1);
  const json::array& schemas = file.at("schemas").as_array();
  for (const json::value& schema : schemas) {
    if (schema.at("schema-id") == file.at("current-schema-id")) {
      table.schema = read_schema(schema.as_object());
    }
  }
  for (const json::value& entry : file.at("partition-specs").as_array()) {
    const Result<Spec> spec = read_spec(entry, table.schema, schemas);
    if (!spec) {
      return fail(spec.error());
    }
    table.specs[spec->id] = *spec;
  }
  const json::value properties = optional_at(file, "properties", json::object());
  for (const auto& [key, value] : properties.as_object()) {
    table.properties.emplace(key, value.as_string());
  }
  read_history(file, table);
  if (table.schema.definition.empty() || !table.specs.contains(table.default_spec_id) ||
      (table.current != no_snapshot && table.find(table.current) == nullptr)) {
    throw std::runtime_error("it lacks its current schema, spec or snapshot");
  }
  return table;
}

}  // namespace

json::array Spec::definition() const {
  json::array entries;
  for (const PartitionField& field : fields) {
    entries.push_back({{"source-id", field.source_id},
                       {"field-id", field.id},
                       {"name", field.name},
                       {"transform", field.transform.text()}});
  }
  return entries;
}

const Snapshot* Metadata::find(SnapshotId id) const {
  const auto found = snapshots.find(id);
  return found == snapshots.end() ? nullptr : &found->second;
}

std::vector<const Snapshot*> Metadata::ancestry(SnapshotId id) const {
  std::vector<const Snapshot*> line;
  for (const Snapshot* it = find(id); it != nullptr && line.size() < snapshots.size();
       it = find(it->parent)) {
    line.push_back(it);
  }
  return line;
}

std::string Metadata::property(std::string_view key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string() : found->second;
}

Result<Metadata> read_metadata(const json::object& file) {
  try {
    return read_or_throw(file);
  } catch (const std::exception& error) {
    return fail(lasting_error("has metadata that sinkd cannot read: " + printable(error.what())));
  }
}

bool has_left_behind(const Metadata& table, SnapshotId id, std::int64_t sequence) {
  const std::vector<const Snapshot*> line = table.ancestry(table.current);
  if (std::ranges::any_of(line,
                          [&](const Snapshot* it) { return it->id == id || it->parent == id; })) {
    return false;
  }
  if (line.empty() || line.back()->sequence <= sequence) {
    return true;
  }
  // The line ends after that snapshot. It can lead there only through one that has expired.
  const auto kept_between = std::ranges::count_if(table.snapshots, [&](const auto& entry) {
    return entry.second.sequence > sequence && entry.second.sequence < line.back()->sequence;
  });
  const bool none_expired = kept_between == line.back()->sequence - sequence - 1;
  // pyiceberg's expiry also erases a child's link to its parent.
  return none_expired && (table.find(id) != nullptr || line.back()->parent != no_snapshot);
}

}  // namespace sinkd::iceberg
