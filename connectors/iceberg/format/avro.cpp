#include "connectors/iceberg/format/avro.hpp"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "connectors/iceberg/format/random.hpp"

namespace sinkd::iceberg::avro {
namespace {

namespace json = boost::json;

constexpr std::string_view magic = "Obj\x01";
constexpr std::size_t sync_bytes = 16;
constexpr std::size_t largest_block = 256 << 20;
constexpr int deepest = 32;

void require(bool condition, const char* otherwise) {
  if (!condition) {
    throw std::runtime_error(otherwise);
  }
}

std::string_view take_exactly(std::string_view& in, std::size_t size) {
  require(size <= in.size(), "it is cut short");
  return std::exchange(in, in.substr(size)).substr(0, size);
}

template <typename Number>
Number take_number(std::string_view& in) {
  Number number{};
  std::memcpy(&number, take_exactly(in, sizeof number).data(), sizeof number);
  return number;
}

/// Each must take a byte, or a few bytes could stand for any amount of time and memory.
void take_items(std::string_view& in, std::int64_t count, const auto& take_item) {
  for (; count > 0; --count) {
    const std::size_t before = in.size();
    take_item();
    require(in.size() < before, "it has an empty item");
  }
}

/// Of an array or a map.
void for_each_item(std::string_view& in, const auto& take_item) {
  while (std::int64_t count = take_long(in)) {
    require(count <= std::ssize(in) && count >= -std::ssize(in), "a count is too large");
    if (count < 0) {
      take_long(in);
    }
    take_items(in, std::abs(count), take_item);
  }
}

using Chunk = std::array<char, 16 << 10>;

std::string inflated(std::string_view block) {
  z_stream stream{};
  require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib does not start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
  std::string input(block);
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  std::string bytes;
  Chunk chunk{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    require(status >= Z_OK && bytes.size() < largest_block, "a block does not inflate");
    bytes.append(chunk.data(), chunk.size() - stream.avail_out);
  }
  return bytes;
}

std::string unzstd(std::string_view block) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_inBuffer input{.src = block.data(), .size = block.size(), .pos = 0};
  std::string bytes;
  Chunk chunk{};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{.dst = chunk.data(), .size = chunk.size(), .pos = 0};
    const std::size_t status = ZSTD_decompressStream(context.get(), &output, &input);
    require(ZSTD_isError(status) == 0 && bytes.size() < largest_block, "a block is not zstandard");
    bytes.append(chunk.data(), output.pos);
    more = input.pos < input.size || output.pos == output.size;
  }
  return bytes;
}

std::string decompressed(std::string_view block, const std::string& codec) {
  if (codec == "deflate") {
    return inflated(block);
  }
  if (codec == "zstandard") {
    return unzstd(block);
  }
  if (!codec.empty() && codec != "null") {
    throw std::runtime_error("its codec is " + codec + ", and sinkd reads deflate and zstandard");
  }
  return std::string(block);
}

/// A schema, in the form that is quick to decode by.
struct Node {
  enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    float32,
    float64,
    bytes,
    fixed,
    choice,
    array,
    record
  };

  Kind kind = Kind::null;
  std::size_t size = 0;
  std::string key;  ///< Of a record's field.
  std::vector<Node> parts;
};

class Compiler {
 public:
  Node compile(const json::value& schema, int depth = 0) {
    require(depth < deepest, "its schema is nested too deeply");
    if (schema.is_string()) {
      const std::string name(schema.get_string());
      return named_.at(name.substr(name.rfind('.') + 1));
    }
    Node node{.kind = Node::Kind::choice};
    if (schema.is_array()) {
      for (const json::value& branch : schema.get_array()) {
        node.parts.push_back(compile(branch, depth + 1));
      }
      return node;
    }
    const json::value& type = schema.at("type");
    if (type == "array") {
      return {.kind = Node::Kind::array, .parts = {compile(schema.at("items"), depth + 1)}};
    }
    if (type == "fixed") {
      const std::string name(schema.at("name").as_string());
      return named_[name.substr(name.rfind('.') + 1)] = {
                 .kind = Node::Kind::fixed, .size = schema.at("size").to_number<std::size_t>()};
    }
    return type == "record" ? record_of(schema.at("fields").as_array(), depth)
                            : compile(type, depth + 1);
  }

 private:
  Node record_of(const json::array& fields, int depth) {
    Node node{.kind = Node::Kind::record};
    for (const json::value& field : fields) {
      const json::value* const id = field.as_object().if_contains("field-id");
      node.parts.push_back(compile(field.at("type"), depth + 1));
      node.parts.back().key =
          id != nullptr ? json::serialize(*id) : std::string(field.at("name").as_string());
    }
    return node;
  }

  using enum Node::Kind;
  std::map<std::string, Node> named_{
      {"null", {null}},     {"boolean", {boolean}}, {"int", {integer}}, {"long", {integer}},
      {"float", {float32}}, {"double", {float64}},  {"bytes", {bytes}}, {"string", {bytes}}};
};

void decode(const Node& node, std::string_view& in, json::value& out) {
  using enum Node::Kind;
  switch (node.kind) {
    case null:
      break;
    case boolean:
      out = take_number<char>(in) != 0;
      break;
    case integer:
      out = take_long(in);
      break;
    case float32:
      out = take_number<float>(in);
      break;
    case float64:
      out = take_number<double>(in);
      break;
    case bytes:
      out = take_bytes(in);
      break;
    case fixed:
      out = take_exactly(in, node.size);
      break;
    case choice:
      decode(node.parts.at(static_cast<std::size_t>(take_long(in))), in, out);
      break;
    case array:
      out.emplace_array();
      for_each_item(in,
                    [&] { decode(node.parts.front(), in, out.get_array().emplace_back(nullptr)); });
      break;
    default:
      out.emplace_object().reserve(node.parts.size());
      for (const Node& field : node.parts) {
        decode(field, in, out.get_object()[field.key]);
      }
  }
}

}  // namespace

void put_long(std::string& out, std::int64_t value) {
  auto zigzag = static_cast<std::uint64_t>(value << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) {
    out += static_cast<char>(zigzag | 0x80);
  }
  out += static_cast<char>(zigzag);
}

void put_bytes(std::string& out, std::string_view bytes) {
  put_long(out, std::ssize(bytes));
  out += bytes;
}

void put_array(std::string& out, std::size_t count, std::string_view items) {
  if (count > 0) {
    put_long(out, static_cast<std::int64_t>(count));
    out += items;
  }
  put_long(out, 0);
}

std::int64_t take_long(std::string_view& in) {
  std::uint64_t zigzag = 0;
  std::uint8_t byte = 0x80;
  for (int shift = 0; byte >= 0x80; shift += 7) {
    require(shift < 64, "a number is too long");
    byte = take_number<std::uint8_t>(in);
    zigzag |= std::uint64_t{byte & 0x7fU} << shift;
  }
  return static_cast<std::int64_t>(zigzag >> 1) ^ -static_cast<std::int64_t>(zigzag & 1);
}

std::string_view take_bytes(std::string_view& in) {
  const auto size = static_cast<std::size_t>(take_long(in));
  return take_exactly(in, size);
}

std::string file_of(const json::value& schema, Header header, std::size_t count,
                    std::string_view records) {
  header["avro.schema"] = json::serialize(schema);
  header["avro.codec"] = "null";
  std::string entries;
  for (const auto& [key, value] : header) {
    put_bytes(entries, key);
    put_bytes(entries, value);
  }
  const std::string sync = random_hex(sync_bytes);
  std::string file(magic);
  put_array(file, header.size(), entries);
  file += sync;
  if (count > 0) {
    put_long(file, static_cast<std::int64_t>(count));
    put_bytes(file, records);
    file += sync;
  }
  return file;
}

Header read_file(std::string_view file, const std::function<void(const json::value&)>& take) {
  require(take_exactly(file, magic.size()) == magic, "it is not an Avro file");
  Header header;
  for_each_item(file, [&] {
    std::string key(take_bytes(file));
    header[std::move(key)] = take_bytes(file);
  });
  const Node schema = Compiler().compile(json::parse(header.at("avro.schema")));
  const std::string_view sync = take_exactly(file, sync_bytes);
  while (!file.empty()) {
    const std::int64_t count = take_long(file);
    const std::string block = decompressed(take_bytes(file), header["avro.codec"]);
    std::string_view rest = block;
    take_items(rest, count, [&] {
      json::monotonic_resource memory(sizeof(Chunk));
      json::value record(&memory);
      decode(schema, rest, record);
      take(record);
    });
    require(rest.empty() && take_exactly(file, sync_bytes) == sync, "a block is damaged");
  }
  return header;
}

}  // namespace sinkd::iceberg::avro
