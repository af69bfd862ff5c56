#include "connectors/iceberg/format/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "connectors/iceberg/format/avro_fields.hpp"

namespace sinkd::iceberg {
namespace {

using namespace avro;

json::value avro_type(const Column& type, int id) {
  const auto logical = [](const char* base, const char* name) {
    return json::object{{"type", base}, {"logicalType", name}};
  };
  json::object fixed = logical("fixed", type.type == Type::uuid ? "uuid" : "decimal");
  fixed["name"] = fmt::format("fixed_{}", id);
  switch (type.type) {
    case Type::date:
      return logical("int", "date");
    case Type::time:
      return logical("long", "time-micros");
    case Type::local_timestamp:
    case Type::timestamp: {
      json::object timestamp = logical("long", "timestamp-micros");
      timestamp["adjust-to-utc"] = type.type == Type::timestamp;
      return timestamp;
    }
    case Type::uuid:
      fixed["size"] = formats::wide_value_bytes;
      return fixed;
    case Type::decimal:
      fixed.insert({{"size", formats::bytes_for_digits(*type.precision)},
                    {"precision", *type.precision},
                    {"scale", *type.scale}});
      return fixed;
    case Type::bytes:
      return "bytes";
    default:
      return json::value(type_text(type));
  }
}

/// Readers go by the id, and Avro allows few names.
std::string avro_name(const PartitionField& field) {
  const auto is_letter = [](char it) {
    return it == '_' || ((it | 0x20) >= 'a' && (it | 0x20) <= 'z');
  };
  const bool legal = !field.name.empty() && is_letter(field.name.front()) &&
                     std::ranges::all_of(field.name, [&](char it) {
                       return is_letter(it) || (it >= '0' && it <= '9');
                     });
  return legal ? field.name : fmt::format("field_{}", field.id);
}

json::object entry_schema(const Spec& spec) {
  json::array partition;
  for (const PartitionField& part : spec.fields) {
    partition.push_back(optional_field(avro_name(part), part.id, avro_type(part.type, part.id)));
  }
  json::array file{
      field("content", 134, "int"),        field("file_path", 100, "string"),
      field("file_format", 101, "string"), field("partition", 102, record("r102", partition)),
      field("record_count", 103, "long"),  field("file_size_in_bytes", 104, "long")};
  std::ranges::copy(Metrics::avro_fields(), std::back_inserter(file));
  file.push_back(optional_field("sort_order_id", 140, "int"));
  file.push_back(optional_field("referenced_data_file", 143, "string"));
  return record("manifest_entry",
                {field("status", 0, "int"), optional_field("snapshot_id", 1, "long"),
                 optional_field("sequence_number", 3, "long"),
                 optional_field("file_sequence_number", 4, "long"),
                 field("data_file", 2, record("r2", file))});
}

void put_optional(std::string& out, std::optional<std::int64_t> number) {
  number ? put_long(put_present(out), *number) : put_null(out);
}

void put_partition_value(std::string& out, const Scalar& value, const Column& type) {
  if (value == Scalar()) {
    put_null(out);
    return;
  }
  put_present(out);
  if (type.type == Type::decimal) {
    out += formats::big_endian(std::get<Int128>(value), formats::bytes_for_digits(*type.precision));
  } else if (type.type == Type::boolean || type.type == Type::uuid) {
    out += bound_bytes(value, type);
  } else if (const auto* const bytes = std::get_if<std::string>(&value)) {
    put_bytes(out, *bytes);
  } else {
    put_long(out, static_cast<std::int64_t>(std::get<Int128>(value)));
  }
}

/// An added file inherits its sequence numbers from the manifest list.
void put_entry(std::string& out, const Entry& entry, const Spec& spec, SnapshotId snapshot) {
  const File& file = *entry.file;
  const bool is_new = entry.status == Status::added;
  put_long(out, std::to_underlying(entry.status));
  put_optional(out, entry.status == Status::existing ? file.added_by : snapshot);
  put_optional(out, is_new ? std::nullopt : std::optional(file.sequence));
  put_optional(out, is_new ? std::nullopt : std::optional(file.file_sequence));
  put_long(out, std::to_underlying(file.content));
  put_bytes(out, file.path);
  put_bytes(out, file.format);
  for (std::size_t index = 0; index < spec.fields.size(); ++index) {
    put_partition_value(out, file.partition[index], spec.fields[index].type);
  }
  put_long(out, file.rows);
  put_long(out, file.bytes);
  out += file.metrics.encoded();
  put_optional(out, file.sort_order_id);
  file.referenced.empty() ? put_null(out) : put_bytes(put_present(out), file.referenced);
}

/// Only a value that `put_partition_value` can write again.
Scalar read_partition_value(const json::value& value, const Column& type) {
  if (value.is_null()) {
    return {};
  }
  if (type.type == Type::boolean) {
    return Int128{value.as_bool() ? 1 : 0};
  }
  if (type.type == Type::text || type.type == Type::bytes ||
      (type.type == Type::uuid && value.as_string().size() == formats::wide_value_bytes)) {
    return std::string(value.as_string());
  }
  if (type.type == Type::decimal) {
    const Int128 number = formats::number_in(value.as_string());
    const std::size_t width = formats::bytes_for_digits(*type.precision);
    if (formats::number_in(formats::big_endian(number, width)) == number) {
      return number;
    }
  } else if (value.is_int64() && type.type != Type::float32 && type.type != Type::float64) {
    return Int128{value.get_int64()};
  }
  throw std::runtime_error("it has a partition value that is no " + type_text(type));
}

/// Of an enumeration that counts from 0 to `last`.
template <typename Kind>
Kind kind_of(std::int64_t number, Kind last) {
  if (number < 0 || number > std::to_underlying(last)) {
    throw std::runtime_error("it has an entry of an unknown kind");
  }
  return static_cast<Kind>(number);
}

File read_entry(const json::value& entry, const Manifest& manifest, const Spec& spec) {
  const json::value& fields = at(entry, 2);
  if (!at(fields, 131).is_null()) {
    throw std::runtime_error("it lists an encrypted file");
  }
  File file{.content = kind_of(number_at(fields, 134).value_or(0), Content::equality_deletes),
            .path = text_at(fields, 100),
            .format = text_at(fields, 101),
            .spec_id = spec.id,
            .rows = count_at(fields, 103),
            .bytes = count_at(fields, 104),
            .metrics = Metrics(fields.as_object()),
            .sort_order_id = number_at(fields, 140),
            .added_by = number_at(entry, 1).value_or(manifest.added_by),
            .sequence = number_at(entry, 3).value_or(manifest.sequence),
            .file_sequence = number_at(entry, 4).value_or(manifest.sequence)};
  for (const PartitionField& part : spec.fields) {
    file.partition.push_back(read_partition_value(at(at(fields, 102), part.id), part.type));
  }
  if (!at(fields, 143).is_null()) {
    file.referenced = text_at(fields, 143);
  } else if (file.content == Content::position_deletes) {
    const auto paths = file.metrics.bounds_of(deleted_path_id);
    file.referenced = paths && paths->lower == paths->upper ? paths->lower : "";
  }
  return file;
}

void put_summary(std::string& out, std::span<const Entry> entries, std::size_t index,
                 const Column& type) {
  bool has_null = false;
  const Scalar* least = nullptr;
  const Scalar* greatest = nullptr;
  for (const Entry& entry : entries) {
    const Scalar& value = entry.file->partition[index];
    if (value == Scalar()) {
      has_null = true;
    } else {
      least = least == nullptr || value < *least ? &value : least;
      greatest = greatest == nullptr || value > *greatest ? &value : greatest;
    }
  }
  out += static_cast<char>(has_null);
  put_present(out) += '\0';  // No NaN.
  for (const Scalar* const bound : {least, greatest}) {
    bound == nullptr ? put_null(out) : put_bytes(put_present(out), bound_bytes(*bound, type));
  }
}

}  // namespace

std::string manifest_bytes(const Metadata& table, const Spec& spec, std::span<const Entry> entries,
                           SnapshotId snapshot, Header header) {
  std::string records;
  for (const Entry& entry : entries) {
    put_entry(records, entry, spec, snapshot);
  }
  const bool of_data = entries.empty() || entries.front().file->content == Content::data;
  header.insert({{"schema", json::serialize(table.schema.definition)},
                 {"schema-id", std::to_string(table.schema.id)},
                 {"partition-spec", json::serialize(spec.definition())},
                 {"partition-spec-id", std::to_string(spec.id)},
                 {"format-version", "2"},
                 {"content", of_data ? "data" : "deletes"}});
  return file_of(entry_schema(spec), std::move(header), entries.size(), records);
}

Manifest summary_of(const Spec& spec, std::span<const Entry> entries, const Snapshot& snapshot) {
  Manifest manifest{.spec_id = spec.id,
                    .of_deletes = entries.front().file->content != Content::data,
                    .sequence = snapshot.sequence,
                    .least_sequence = snapshot.sequence,
                    .added_by = snapshot.id};
  for (const auto& [status, file] : entries) {
    ++manifest.files.at(std::to_underlying(status));
    manifest.rows.at(std::to_underlying(status)) += file->rows;
    if (status == Status::existing) {
      manifest.least_sequence = std::min(manifest.least_sequence, file->sequence);
    }
  }
  std::string summaries;
  for (std::size_t index = 0; index < spec.fields.size(); ++index) {
    put_summary(summaries, entries, index, spec.fields[index].type);
  }
  put_array(put_present(manifest.partition_summaries), spec.fields.size(), summaries);
  return manifest;
}

Files read_manifest(std::string_view bytes, const Manifest& manifest, const Spec& spec,
                    Header* header) {
  Files files;
  Header keys = read_file(bytes, [&](const json::value& entry) {
    if (kind_of(at(entry, 0).as_int64(), Status::deleted) != Status::deleted) {
      files.push_back(std::make_shared<const File>(read_entry(entry, manifest, spec)));
    }
  });
  if (std::ssize(files) < manifest.live_files()) {
    throw std::runtime_error("it has fewer entries than are listed");
  }
  if (header != nullptr) {
    *header = std::move(keys);
  }
  return files;
}

}  // namespace sinkd::iceberg
