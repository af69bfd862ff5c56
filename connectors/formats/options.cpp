#include "connectors/formats/options.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "config/connector.hpp"

namespace sinkd::formats {
namespace {

Envelope read_envelope(const config::JobEntry& entry, Format format) {
  const config::Value& value = entry.envelope;
  const bool lines = !entry.source.system.empty() && !entry.source.has_tables;
  if (!value) {
    return lines || entry.source.is_query || format == Format::text ? Envelope::append
                                                                    : Envelope::debezium;
  }
  const auto envelope = value.keyword<Envelope>({{"append", Envelope::append},
                                                 {"upsert", Envelope::upsert},
                                                 {"debezium", Envelope::debezium}});
  if (lines && envelope != Envelope::append) {
    value.refuse("applies only to a database's tables", "lines are appended: remove it");
  } else if (format == Format::text && envelope == Envelope::debezium) {
    value.refuse("cannot be written as text", "use format json or avro, or another envelope");
  }
  return envelope;
}

/// Our defaults are not Debezium's, and its consumers would break on them without a word.
void require_explicit_choices(const config::JobEntry& entry, Format format) {
  const auto require = [](const config::Value& value, std::string_view advice) {
    if (!value) {
      value.refuse("must be spelt out to take over a slot with the debezium envelope", advice);
    }
  };
  require(entry.debezium["name"], "set it to the connector's topic.prefix");
  require(entry.debezium["decimals"],
          "set it to the connector's decimal.handling.mode, whose default is precise");
  if (format == Format::json) {
    require(entry.debezium["schemas"],
            "set it to the converters' schemas.enable, whose default is true");
  }
  require(entry.on_truncate, "set it to ignore, as Debezium does by default, or to apply");
}

void refuse_idle_choices(const config::Value& debezium, const Options& options) {
  if (debezium && options.format == Format::text) {
    debezium.refuse("does nothing with format text", "remove it");
    return;
  }
  if (debezium["tombstones"] && options.envelope != Envelope::debezium &&
      options.tombstones != (options.envelope == Envelope::upsert)) {
    debezium["tombstones"].refuse("applies only to the debezium envelope", "remove it");
  }
}

}  // namespace

Options read_options(const config::JobEntry& entry) {
  const config::Value& debezium = entry.debezium;
  debezium.allow_keys({"name", "decimals", "schemas", "tombstones"});
  const auto format = entry.format.keyword<Format>(
      {{"json", Format::json}, {"text", Format::text}, {"avro", Format::avro}});
  const Options options{
      .format = format,
      .envelope = read_envelope(entry, format),
      .name = debezium["name"].text(entry.name),
      .decimals = debezium["decimals"].keyword<Decimals>({{"string", Decimals::string},
                                                          {"precise", Decimals::precise},
                                                          {"double", Decimals::floating}}),
      .schemas = debezium["schemas"].boolean(false) && format == Format::json,
      .tombstones = debezium["tombstones"].boolean(true),
      .has_changes = entry.source.has_changes};
  if (options.name.empty()) {
    debezium["name"].refuse("is empty", "remove it to use the job's name");
  }
  refuse_idle_choices(debezium, options);
  if (entry.source.takes_over && options.envelope == Envelope::debezium) {
    require_explicit_choices(entry, format);
  }
  return options;
}

FixedSettings fixed_settings(const Options& options) {
  constexpr std::array formats{"json", "text", "avro"};
  constexpr std::array envelopes{"debezium", "upsert", "append"};
  return {{"format", formats.at(std::to_underlying(options.format))},
          {"envelope", envelopes.at(std::to_underlying(options.envelope))}};
}

}  // namespace sinkd::formats
