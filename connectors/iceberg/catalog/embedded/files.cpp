#include "connectors/iceberg/catalog/embedded/files.hpp"

#include <fmt/core.h>
#include <xxhash.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <charconv>

#include "connectors/iceberg/catalog/embedded/registry.hpp"
#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/document.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::embedded {
namespace {

constexpr std::size_t longest_folder_name = 200;
constexpr std::size_t largest_metadata_bytes = 256 << 20;

/// Escapes with `~`, since some readers would decode a `%` and others would not.
std::string folder_name(std::string_view name) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  const bool dots_mislead = name.starts_with('.') || name.starts_with(registry_name);
  std::string safe;
  for (const char letter : name) {
    if (plain.contains(letter) && (letter != '.' || !dots_mislead)) {
      safe += letter;
    } else {
      safe += fmt::format("~{:02X}", static_cast<unsigned char>(letter));
    }
  }
  if (safe.empty() || safe.size() > longest_folder_name) {
    return fmt::format("{}~~{:016x}", safe.substr(0, longest_folder_name),
                       XXH3_64bits(name.data(), name.size()));
  }
  return safe;
}

/// Empty if it is damaged, or too large.
std::string gunzip(std::string_view packed) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  std::string text;
  std::array<char, 1 << 16> piece;
  int code = inflateInit2(&stream, MAX_WBITS + 16);
  while (code == Z_OK && text.size() <= largest_metadata_bytes) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    code = inflate(&stream, Z_NO_FLUSH);
    text.append(piece.data(), piece.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  return code == Z_STREAM_END ? std::move(text) : std::string();
}

}  // namespace

std::string random_uuid() {
  return to_string(boost::uuids::random_generator()());
}

std::string table_location(const std::string& warehouse, const Identifier& table) {
  return fmt::format("{}/{}/{}", warehouse, folder_name(namespace_of(table)),
                     folder_name(table.name));
}

std::string next_metadata_location(const json::object& metadata, const std::string& previous) {
  using document::member;
  std::string folder =
      document::text(member(member(metadata, "properties"), "write.metadata.path"));
  if (folder.empty()) {
    const std::string table = document::text(member(metadata, "location"));
    folder = fmt::format("{}/metadata", locations::without_final_slashes(table));
  }
  const std::string_view name = locations::name_of(previous);
  int version = -1;
  std::from_chars(name.data(), name.data() + name.size(), version);
  return fmt::format("{}/{:05}-{}.metadata.json", locations::without_final_slashes(folder),
                     std::int64_t{version} + 1, random_uuid());
}

Result<MetadataFile> read_metadata_file(Storage& storage, const std::string& location, Call& call) {
  auto bytes = storage.read(location, call);
  if (!bytes) {
    return fail(bytes.error());
  }
  if (bytes->starts_with("\x1f\x8b")) {
    *bytes = gunzip(*bytes);
  }
  auto metadata = document::parse(*bytes);
  if (!metadata || !document::member(*metadata, "location").is_string()) {
    return fail(lasting_error(fmt::format("'{}' is not a table's metadata", printable(location)),
                              {"Restore that file from a backup"}));
  }
  return MetadataFile{location, std::move(*metadata), bytes->size()};
}

}  // namespace sinkd::iceberg::embedded
