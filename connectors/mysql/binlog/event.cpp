#include "connectors/mysql/binlog/event.hpp"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>
#include <utility>

#include "connectors/mysql/binlog/bytes.hpp"

namespace sinkd::mysql {
namespace {

/// The greatest `max_allowed_packet`, with room for an update's two rows.
constexpr std::uint64_t largest_event = 2ULL << 30;

const Bytef* as_zlib(std::string_view bytes) {
  return reinterpret_cast<const Bytef*>(bytes.data());
}

/// The events of a payload, as one run of bytes.
class Unpacking {
 public:
  Unpacking(std::string_view bytes, bool compressed)
      : input_{.src = bytes.data(), .size = bytes.size(), .pos = 0},
        context_(compressed ? ZSTD_createDCtx() : nullptr, ZSTD_freeDCtx) {}

  /// Fills `out` up to this size, in steps, so that a damaged size takes no memory.
  bool fill(std::string& out, std::size_t size) {
    while (out.size() < size) {
      const std::size_t had = out.size();
      out.resize(std::min(size, had + (1 << 20)));
      ZSTD_outBuffer output{.dst = out.data(), .size = out.size(), .pos = had};
      const std::size_t read_before = input_.pos;
      const bool fine = pour(output);
      out.resize(output.pos);
      if (!fine || (output.pos == had && input_.pos == read_before)) {
        return false;
      }
    }
    return true;
  }

 private:
  bool pour(ZSTD_outBuffer& output) {
    if (context_) {
      return ZSTD_isError(ZSTD_decompressStream(context_.get(), &output, &input_)) == 0;
    }
    const std::size_t count = std::string_view(static_cast<const char*>(input_.src), input_.size)
                                  .copy(static_cast<char*>(output.dst) + output.pos,
                                        output.size - output.pos, input_.pos);
    input_.pos += count;
    output.pos += count;
    return true;
  }

  ZSTD_inBuffer input_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
};

}  // namespace

Error damaged(std::string_view what) {
  return lasting_error(fmt::format("{} is cut short or damaged", what));
}

Result<Event> Event::parse(std::string_view bytes, bool has_checksum) {
  Bytes header(bytes);
  Event event;
  event.seconds = static_cast<std::uint32_t>(header.little(4));
  event.type = EventType{header.byte()};
  event.server_id = static_cast<std::uint32_t>(header.little(4));
  event.size = static_cast<std::uint32_t>(header.little(4));
  event.end = static_cast<std::uint32_t>(header.little(4));
  event.flags = static_cast<std::uint16_t>(header.little(2));
  const std::size_t tail = has_checksum ? 4 : 0;
  event.body = header.take(header.rest().size() - tail);
  if (header.broken() || event.size != bytes.size()) {
    return fail(damaged("an event"));
  }
  if (has_checksum && header.little(4) != crc32_z(0, as_zlib(bytes), bytes.size() - tail)) {
    return fail(lasting_error("an event fails its checksum"));
  }
  return event;
}

bool Event::is_aside() const {
  // A stop; what a statement needs; its text; earlier GTIDs; group replication; a checkpoint.
  constexpr std::array known{3, 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 41, 160, 161, 163, 164};
  constexpr std::uint16_t ignorable = 0x80;
  return std::ranges::count(known, std::to_underlying(type)) > 0 || (flags & ignorable) != 0;
}

Result<std::string> inflate(std::string_view bytes) {
  constexpr std::uint64_t best_ratio = 1100;
  Bytes packed(bytes);
  const std::uint8_t lead = packed.byte();
  uLongf size = packed.big(lead & 7);
  if (packed.broken() || (lead & 0xF8) != 0x80 ||
      size > std::min(largest_event, best_ratio * bytes.size())) {
    return fail(damaged("a compressed event"));
  }
  std::string plain(size, '\0');
  const int outcome = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                 as_zlib(packed.rest()), packed.rest().size());
  if (outcome != Z_OK || size != plain.size()) {
    return fail(damaged("a compressed event"));
  }
  return plain;
}

Result<> unpack_payload(std::string_view body, const std::function<Result<>(const Event&)>& take) {
  enum Entry : std::uint8_t { end_of_header, packed_size, compression, plain_size, field_count };
  constexpr std::uint64_t zstd = 0;
  Bytes header(body);
  std::array<std::uint64_t, field_count> fields{};
  while (const std::uint64_t field = header.packed()) {
    fields[field < field_count ? field : 0] = Bytes(header.packed_text()).packed();
  }
  const bool compressed = fields[compression] == zstd;
  Unpacking events(header.rest(), compressed);
  std::uint64_t left = compressed ? fields[plain_size] : header.rest().size();
  bool whole = !header.broken() && fields[packed_size] == header.rest().size();
  for (std::string bytes; whole && left > 0; bytes.clear()) {
    whole = events.fill(bytes, Event::header_size);
    const std::uint64_t size = whole ? Bytes(std::string_view(bytes).substr(9)).little(4) : 0;
    whole = whole && size <= std::min(left, largest_event) && events.fill(bytes, size);
    const Result<Event> event =
        whole ? Event::parse(bytes, false) : fail(damaged("a compressed transaction"));
    if (event && event->type == EventType::payload) {
      return fail(damaged("a compressed transaction"));  // Each level would take more stack.
    }
    if (Result<> taken = event ? take(*event) : fail(event.error()); !taken) {
      return taken;
    }
    left -= size;
  }
  return whole ? Result<>() : fail(damaged("a compressed transaction"));
}

}  // namespace sinkd::mysql
