#include <simdjson.h>

#include <bit>
#include <charconv>

#include "connectors/formats/syntax.hpp"
#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

constexpr std::string_view zero("\0", 1);
constexpr std::string_view one = "\2";

void write_little_endian(Buffer& out, auto bits) {
  for (std::size_t byte = 0; byte < sizeof(bits); ++byte) {
    out.append(static_cast<char>(bits >> (8 * byte)));
  }
}

/// What may be null is a union with null first. Each item of an array is a block of its own, so
/// that they need not be counted first.
class AvroSyntax final : public Syntax {
 public:
  AvroSyntax()
      : Syntax({.null = zero,
                .present = one,
                .first_item = one,
                .later_item = one,
                .close_array = zero}) {}

  [[nodiscard]] std::string label(std::string_view /*name*/, bool /*first*/) const override {
    return {};
  }

  void boolean(Buffer& out, bool value) const override { out.append(static_cast<char>(value)); }
  void integer(Buffer& out, std::int64_t value) const override {
    auto zigzag =
        (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
    char* next = out.room(10);
    for (; zigzag >= 0x80; zigzag >>= 7) {
      *next++ = static_cast<char>(zigzag | 0x80);
    }
    *next++ = static_cast<char>(zigzag);
    out.advance(next);
  }
  void digits(Buffer& out, std::string_view text) const override {
    std::int64_t value = 0;
    std::from_chars(text.begin(), text.end(), value);
    integer(out, value);
  }
  void real(Buffer& out, float value) const override {
    write_little_endian(out, std::bit_cast<std::uint32_t>(value));
  }
  void real(Buffer& out, double value) const override {
    write_little_endian(out, std::bit_cast<std::uint64_t>(value));
  }
  void text(Buffer& out, std::string_view text) const override {
    if (simdjson::validate_utf8(text)) {
      bytes(out, text);
    } else {
      bytes(out, repaired(text));
    }
  }
  void bytes(Buffer& out, std::string_view bytes) const override {
    integer(out, std::ssize(bytes));
    out.append(bytes);
  }
};

}  // namespace

const Syntax& avro_syntax() {
  static const AvroSyntax syntax;
  return syntax;
}

}  // namespace sinkd::formats
