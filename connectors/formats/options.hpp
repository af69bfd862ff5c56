#pragma once

#include <cstdint>
#include <string>

#include "core/model/plan.hpp"

namespace sinkd::config {
struct JobEntry;
}

namespace sinkd::formats {

enum class Format : std::uint8_t { json, text, avro };
enum class Envelope : std::uint8_t { debezium, upsert, append };
enum class Decimals : std::uint8_t { string, precise, floating };

/// How a job's rows become records.
struct Options {
  Format format = Format::json;
  Envelope envelope = Envelope::append;
  std::string name;  ///< Starts the names of schemas, and is Debezium's `source.name`.
  Decimals decimals = Decimals::string;
  bool schemas = false;  ///< JSON comes with its Kafka Connect schema.
  bool tombstones = true;
  bool has_changes = true;  ///< Only then do appended rows carry `_op`.

  /// Whether readers hold each value to a schema.
  [[nodiscard]] bool typed() const { return schemas || format == Format::avro; }
};

/// Reads `format`, `envelope` and `debezium`.
Options read_options(const config::JobEntry& entry);

FixedSettings fixed_settings(const Options& options);

}  // namespace sinkd::formats
