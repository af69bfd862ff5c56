#include "connectors/iceberg/delivery/parcel.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

namespace sinkd::iceberg {
namespace {

constexpr auto terms_key = "sinkd.terms";
constexpr auto fills_key = "sinkd.fills";
constexpr auto removals_key = "sinkd.removals";

std::string encoded(const Fills& fills) {
  std::string out;
  for (const auto& [id, text] : fills) {
    avro::put_long(out, id);
    avro::put_bytes(out, text);
  }
  return out;
}

Fills read_fills(std::string_view in) {
  Fills fills;
  while (!in.empty()) {
    const auto id = static_cast<int>(avro::take_long(in));
    fills[id] = avro::take_bytes(in);
  }
  return fills;
}

std::string encoded(const Removals& removals) {
  std::string out;
  for (std::size_t index = 0; index < removals.digests.size(); ++index) {
    for (const std::uint32_t word : removals.digests[index]) {
      avro::put_long(out, word);
    }
    avro::put_long(out, removals.counts[index]);
  }
  return out;
}

Removals read_removals(std::string_view in, std::vector<int> key) {
  Removals removals{.key = std::move(key)};
  const auto take_word = [&] { return static_cast<std::uint32_t>(avro::take_long(in)); };
  while (!in.empty()) {
    std::ranges::generate(removals.digests.emplace_back(), take_word);
    removals.counts.push_back(take_word());
  }
  return removals;
}

}  // namespace

std::string Parcel::bytes(const Metadata& table, const Spec& spec) const {
  std::vector<Entry> entries;
  for (const Files* const files : {&earlier_files, &later_files}) {
    std::ranges::transform(*files, std::back_inserter(entries),
                           [](const FileRef& file) { return Entry{.file = file}; });
  }
  const json::object terms{{"truncates", truncates},
                           {"earlier_files", earlier_files.size()},
                           {"key", json::value_from(removals.key)},
                           {"copies_on_write", copies_on_write}};
  avro::Header header{{terms_key, serialize(terms)}, {fills_key, encoded(fills)}};
  header[removals_key] = encoded(removals);
  return manifest_bytes(table, spec, entries, no_snapshot, std::move(header));
}

Parcel Parcel::read(std::string_view bytes, const Spec& spec) {
  avro::Header header;
  const Files files = read_manifest(bytes, {}, spec, &header);
  const json::value terms = json::parse(header.at(terms_key));
  const auto later = files.begin() + std::clamp<std::int64_t>(terms.at("earlier_files").as_int64(),
                                                              0, std::ssize(files));
  return {.truncates = terms.at("truncates").as_bool(),
          .fills = read_fills(header.at(fills_key)),
          .earlier_files = {files.begin(), later},
          .removals =
              read_removals(header.at(removals_key), value_to<std::vector<int>>(terms.at("key"))),
          .later_files = {later, files.end()},
          .copies_on_write = terms.at("copies_on_write").as_bool()};
}

}  // namespace sinkd::iceberg
