#include "connectors/iceberg/format/metrics.hpp"

#include <fmt/core.h>

#include <array>

#include "connectors/iceberg/format/avro.hpp"
#include "connectors/iceberg/format/transform.hpp"

namespace sinkd::iceberg {
namespace {

// Both as in Java.
constexpr std::size_t bound_length = 16;
constexpr std::size_t most_columns = 100;

struct MapField {
  const char* name;
  int id;
  int key_id;  ///< The value's is the next.
  const char* value_type;
};

enum Map : std::uint8_t { sizes, values, nulls, nans, lower, upper };
constexpr std::array<MapField, 6> map_fields{{{"column_sizes", 108, 117, "long"},
                                              {"value_counts", 109, 119, "long"},
                                              {"null_value_counts", 110, 121, "long"},
                                              {"nan_value_counts", 137, 138, "long"},
                                              {"lower_bounds", 125, 126, "bytes"},
                                              {"upper_bounds", 128, 129, "bytes"}}};
constexpr int offsets_id = 132;

/// An optional array, being written.
struct Items {
  std::size_t count = 0;
  std::string bytes;

  void add(std::int64_t number) {
    ++count;
    avro::put_long(bytes, number);
  }
  void add(std::int64_t key, std::int64_t number) {
    add(key);
    avro::put_long(bytes, number);
  }
  void add(std::int64_t key, std::string_view value) {
    add(key);
    avro::put_bytes(bytes, value);
  }
  void put(std::string& out) const {
    count == 0 ? avro::put_null(out) : avro::put_array(avro::put_present(out), count, bytes);
  }
};

using Maps = std::array<Items, map_fields.size()>;

std::string encode(const Maps& maps, const Items& offsets) {
  std::string out;
  for (const Items& map : maps) {
    map.put(out);
  }
  offsets.put(out);
  out.shrink_to_fit();
  return out;
}

std::string_view cut(std::string_view value, Type type) {
  return type == Type::text ? first_characters(value, bound_length) : value.substr(0, bound_length);
}

void add_bounds(Maps& maps, const Field& field, const Metrics::Bounds& bounds, bool whole) {
  const Column& type = field.column;
  if (type.type == Type::decimal) {
    maps[lower].add(field.id, bound_bytes(formats::number_in(bounds.lower), type));
    maps[upper].add(field.id, bound_bytes(formats::number_in(bounds.upper), type));
    return;
  }
  maps[lower].add(field.id, whole ? bounds.lower : cut(bounds.lower, type.type));
  if (const auto bound = whole ? bounds.upper : short_upper_bound(bounds.upper, type.type)) {
    maps[upper].add(field.id, *bound);
  }
}

const json::array& items_at(const json::object& record, int id) {
  static const json::array none;
  const json::value* const items = record.if_contains(std::to_string(id));
  return items != nullptr && !items->is_null() ? items->as_array() : none;
}

json::object optional_array(const char* name, int id, json::object array) {
  array["type"] = "array";
  return {{"name", name},
          {"field-id", id},
          {"type", json::array{"null", std::move(array)}},
          {"default", nullptr}};
}

}  // namespace

Metrics::Metrics(const Fields& fields, const formats::FileFacts& facts, bool whole_bounds) {
  Maps maps;
  for (std::size_t index = 0; index < std::min(fields.size(), most_columns); ++index) {
    const Field& field = fields[index];
    const formats::FileFacts::OfColumn& column = facts.columns[index];
    if (field.column.array) {
      continue;
    }
    maps[sizes].add(field.id, column.bytes);
    maps[values].add(field.id, facts.rows);
    maps[nulls].add(field.id, column.nulls);
    if (field.column.type == Type::float32 || field.column.type == Type::float64) {
      maps[nans].add(field.id, column.nans);
    }
    if (column.least && column.greatest) {
      add_bounds(maps, field, {.lower = *column.least, .upper = *column.greatest}, whole_bounds);
    }
  }
  Items offsets;
  for (const std::int64_t offset : facts.group_offsets) {
    offsets.add(offset);
  }
  encoded_ = encode(maps, offsets);
}

Metrics::Metrics(const json::object& data_file) {
  Maps maps;
  for (std::size_t map = 0; map < maps.size(); ++map) {
    const std::string key_id = std::to_string(map_fields[map].key_id);
    const std::string value_id = std::to_string(map_fields[map].key_id + 1);
    for (const json::value& item : items_at(data_file, map_fields[map].id)) {
      const std::int64_t key = item.at(key_id).as_int64();
      map < lower ? maps[map].add(key, item.at(value_id).as_int64())
                  : maps[map].add(key, item.at(value_id).as_string());
    }
  }
  Items offsets;
  for (const json::value& offset : items_at(data_file, offsets_id)) {
    offsets.add(offset.as_int64());
  }
  encoded_ = encode(maps, offsets);
}

json::array Metrics::avro_fields() {
  json::array fields;
  for (const auto& [name, id, key_id, value_type] : map_fields) {
    const json::array pair{{{"name", "key"}, {"field-id", key_id}, {"type", "int"}},
                           {{"name", "value"}, {"field-id", key_id + 1}, {"type", value_type}}};
    const json::object record{
        {"type", "record"}, {"name", fmt::format("k{}_v{}", key_id, key_id + 1)}, {"fields", pair}};
    fields.push_back(optional_array(name, id, {{"logicalType", "map"}, {"items", record}}));
  }
  fields.push_back(optional_array("split_offsets", offsets_id,
                                  {{"items", "long"}, {"element-id", offsets_id + 1}}));
  return fields;
}

std::optional<Metrics::Bounds> Metrics::bounds_of(int field_id) const {
  std::array<std::optional<std::string_view>, map_fields.size()> found;
  std::string_view rest = encoded_;
  for (std::size_t map = 0; map < found.size(); ++map) {
    if (avro::take_long(rest) == 0) {
      continue;
    }
    for (std::int64_t count = avro::take_long(rest); count > 0; --count) {
      const bool wanted = avro::take_long(rest) == field_id;
      if (map < lower) {
        avro::take_long(rest);
      } else if (const std::string_view bound = avro::take_bytes(rest); wanted) {
        found[map] = bound;
      }
    }
    avro::take_long(rest);
  }
  if (!found[lower] || !found[upper]) {
    return std::nullopt;
  }
  return Bounds{.lower = std::string(*found[lower]), .upper = std::string(*found[upper])};
}

std::optional<std::string> short_upper_bound(std::string_view value, Type type) {
  std::string bound(cut(value, type));
  if (bound.size() == value.size()) {
    return bound;
  }
  while (!bound.empty()) {
    // A character stays valid if its last byte is raised within its own range.
    const auto last = static_cast<unsigned char>(bound.back());
    if (type == Type::text ? last != 0x7f && last != 0xbf : last != 0xff) {
      ++bound.back();
      return bound;
    }
    while (type == Type::text && bound.size() > 1 && (bound.back() & 0xc0) == 0x80) {
      bound.pop_back();
    }
    bound.pop_back();
  }
  return std::nullopt;
}

}  // namespace sinkd::iceberg
